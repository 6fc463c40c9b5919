import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.service.js';
import type { OrderKind } from '../../protocol/messages.js';
import { Heartbeat, type HeartbeatStatus } from '../../scheduler/heartbeat.service.js';
import { type Decision, decide } from '../admission/admission.policy.js';
import { allOpen, type Gate, type GateName } from '../admission/gate.js';
import type { Ledger } from '../admission/ledger.js';
import { LineStore } from '../admission/line.store.js';
import { SnapshotStore } from '../admission/snapshot.store.js';
import { isId } from '../members/install.fields.js';
import { noSuchInstall } from '../members/roster.service.js';

export interface GateInfo {
  name: GateName;
  passes: boolean;
  text: string;
  /** When time alone will open it, if it will. */
  clearsAt: Date | null;
}

export interface Prospect {
  /** One answer to "why is it not going?". */
  summary: string;
  gates: GateInfo[];
}

export interface Explanation {
  id: string;
  name: string;
  /** The order that it is due, if any. */
  wants: OrderKind | null;
  /** 1 is the front. `null` when it is not in line. */
  placeInLine: number | null;
  /** Nothing holds it back but the head itself, which nothing has ticked. */
  headNotTicking: boolean;
  update: Prospect & { version: string | null; critical: boolean };
  backup: Prospect & { dueAt: Date | null };
}

/** Puts admission's own decision into words. It changes nothing, and does not tick. */
@Injectable()
export class Explainer {
  constructor(
    private readonly database: Database,
    private readonly snapshots: SnapshotStore,
    private readonly line: LineStore,
    private readonly heartbeat: Heartbeat,
  ) {}

  async explain(id: string): Promise<Explanation> {
    if (!isId(id)) throw noSuchInstall(id);
    const [ledger, heartbeat] = await Promise.all([
      this.snapshots.read(this.database, { installIds: [id] }),
      this.heartbeat.read(),
    ]);
    const install = ledger.installs.get(id);
    if (!install) throw noSuchInstall(id);
    const decision = decide(install, ledger);
    const { update, backup, own, capacity, wants } = decision;
    const placeInLine = wants && allOpen(own) ? (await this.line.countAhead(id)) + 1 : null;
    // An order that should have expired is the head's doing too.
    const unattended = ledger.open.some(({ expiresAt }) => expiresAt < ledger.now);
    const headNotTicking = decision.mayGo || (placeInLine !== null && unattended && !ledger.disabled);

    const prospect = (kind: OrderKind): Prospect => ({
      summary: summarise(kind, decision, id, ledger, placeInLine, headNotTicking ? heartbeat : undefined),
      gates: [...decision[kind].gates, ...own, ...capacity].map(gateInfo),
    });
    return {
      id,
      name: install.name,
      wants: wants ?? null,
      placeInLine,
      headNotTicking,
      update: { ...prospect('update'), version: update.release?.version ?? null, critical: update.critical },
      backup: { ...prospect('backup'), dueAt: backup.dueAt === Infinity ? null : new Date(backup.dueAt) },
    };
  }
}

function gateInfo({ name, opensAt, says }: Gate): GateInfo {
  return {
    name,
    passes: opensAt === -Infinity,
    text: says(),
    clearsAt: Number.isFinite(opensAt) ? new Date(opensAt) : null,
  };
}

function summarise(
  kind: OrderKind,
  decision: Decision,
  id: string,
  { open }: Ledger,
  place: number | null,
  idle?: HeartbeatStatus,
): string {
  const closed = (gates: Gate[]) => gates.filter(({ opensAt }) => opensAt > -Infinity).map(({ says }) => says());
  if (open.some((order) => order.installId === id && order.kind === kind)) return closed(decision.own).join(' ');
  const reasons = closed(decision[kind].gates);
  if (reasons.length === 0 || decision.own.some(({ name, opensAt }) => name === 'status' && opensAt > 0))
    reasons.push(...closed(decision.own));
  if (reasons.length > 0) return reasons.join(' ');
  if (decision.wants !== kind) return `Its ${decision.wants} goes first.`;
  if (!idle) return [`It is number ${place} in line.`, ...closed(decision.capacity)].join(' ');
  const remedy = idle.reason ?? 'The next tick admits it; if none comes, check the resident timer or the system cron.';
  return `Nothing holds it back: the head is not ticking. ${remedy}`;
}
