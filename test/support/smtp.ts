import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { onTestFinished } from 'vitest';

/** A real mail server on loopback. While `down` is set, it turns connections away. */
export async function startSmtp() {
  const smtp = { url: '', down: false, mails: [] as { to: string[]; raw: string }[] };
  const server = new SMTPServer({
    authOptional: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    onConnect: (_session, done) => done(smtp.down ? new Error('Closed for maintenance') : undefined),
    onData(stream, { envelope }, done) {
      const to = envelope.rcptTo.map(({ address }) => address);
      void text(stream).then((raw) => smtp.mails.push({ to, raw }) && done());
    },
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  smtp.url = `smtp://127.0.0.1:${server.server.address().port}`;
  return smtp;
}
