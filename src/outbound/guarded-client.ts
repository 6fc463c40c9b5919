import type { LookupFunction } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Agent, buildConnector } from 'undici';
import { errorMessage } from '../common/text.js';
import { type AddressRange, addressRefusal, literalRefusal } from './address.policy.js';
import { discard, followRedirects } from './redirects.js';
import { loadUndici, open, OutboundError, type Reply, request, type RequestOptions, withDeadline } from './request.js';
import { bulkResolver, type Resolve, resolveBySystem } from './resolve.js';

export interface ProbeResult {
  /** Of the last answer, after redirects. `undefined` when none came, and then `error` says why. */
  status: number | undefined;
  error: string | undefined;
  /** Milliseconds until the last answer's headers, or until the failure. */
  latency: number;
  /** Of the first certificate met, whether or not it is valid. */
  certificateExpiresAt: Date | undefined;
}

/** Requests to addresses that installs or operators gave, under the address rules. */
export class GuardedClient {
  private agent?: Agent;
  private readonly closing = new AbortController();

  constructor(
    private readonly allowed: readonly AddressRange[],
    private readonly resolveInBulk = bulkResolver(),
  ) {}

  /** Follows no redirect. Throws an `OutboundError` when the address is refused or no answer comes. */
  async request(url: string, options?: RequestOptions): Promise<Reply> {
    this.checkTarget(url);
    const { Agent } = await loadUndici();
    this.agent ??= new Agent({ connect: { lookup: this.lookup(resolveBySystem) } });
    return request(url, options, this.agent);
  }

  /**
   * GETs `url`, follows redirects, and reads no body. It never throws. Each probe has connections of its own, which end
   * with it, so a hanging one holds up no other request.
   */
  async probe(url: string, options: Pick<RequestOptions, 'timeout' | 'signal'> = {}): Promise<ProbeResult> {
    const { Agent, buildConnector } = await loadUndici();
    const result: ProbeResult = { status: undefined, error: undefined, latency: 0, certificateExpiresAt: undefined };
    const startedAt = performance.now();
    try {
      result.status = await withDeadline(options.timeout, [options.signal, this.closing.signal], async (signal) => {
        // The certificate is judged in `inspecting`, after its date has been read. A resumed session would show none.
        const connect = buildConnector({
          lookup: this.lookup(this.resolveInBulk),
          signal,
          timeout: 0,
          rejectUnauthorized: false,
          maxCachedSessions: 0,
        });
        const agent = new Agent({ connect: inspecting(connect, (date) => (result.certificateExpiresAt ??= date)) });
        try {
          const response = await followRedirects(url, (target) => {
            this.checkTarget(target);
            return open(target, { signal }, agent);
          });
          discard(response);
          return response.statusCode;
        } finally {
          await agent.destroy();
        }
      });
    } catch (error) {
      result.error = errorMessage(error);
    }
    return { ...result, latency: Math.round(performance.now() - startedAt) };
  }

  /** Fails the requests in flight, and all later ones. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.agent?.destroy();
  }

  /** Node resolves no IP address, so `lookup` never sees one. */
  private checkTarget(url: string | URL): void {
    const refusal = this.closing.signal.aborted ? 'the app is shutting down' : literalRefusal(url, this.allowed);
    if (refusal) throw new OutboundError(refusal);
  }

  /** The socket connects to what this returns, so a name cannot resolve one way for the check and another after it. */
  private lookup(resolve: Resolve): LookupFunction {
    const permitted: Resolve = async (hostname, options) => {
      const found = await resolve(hostname, options);
      const addresses = found.filter(({ address }) => !addressRefusal(address, this.allowed));
      if (addresses.length === 0) throw new Error(`${hostname}: ${addressRefusal(found[0]!.address, this.allowed)}`);
      return addresses;
    };
    return (hostname, options, callback) => {
      permitted(hostname, options).then(
        (all) => (options.all ? callback(null, all) : callback(null, all[0]!.address, all[0]!.family)),
        (error: Error) => callback(error, []),
      );
    };
  }
}

/** Passes on each certificate's expiry, and then refuses the connection if the certificate is not valid. */
function inspecting(connect: buildConnector.connector, onExpiry: (date: Date) => void): buildConnector.connector {
  return (options, callback) =>
    connect(options, (...outcome) => {
      const [, socket] = outcome;
      if (!(socket instanceof TLSSocket)) return callback(...outcome);
      const certificate = socket.getPeerX509Certificate();
      if (certificate) onExpiry(certificate.validToDate);
      if (socket.authorized) return callback(...outcome);
      socket.destroy();
      callback(new Error(`the certificate is not valid (${String(socket.authorizationError)})`), null);
    });
}
