import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { onTestFinished } from 'vitest';
import { tempFolder } from './database.js';
import { listen } from './http.js';

/** An HTTPS server whose certificate, trusted by this process, ends at `end`. */
export async function startTls(end) {
  const cwd = tempFolder();
  const config = `[ca]\ndefault_ca=c\n[c]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\ndefault_md=sha256\npolicy=p\ncopy_extensions=copy\n[p]\ncommonName=supplied`;
  writeFileSync(join(cwd, 'ca.cnf'), config);
  writeFileSync(join(cwd, 'index'), '');
  for (const command of [
    'req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out csr -subj /CN=test -addext subjectAltName=IP:127.0.0.1',
    `ca -batch -config ca.cnf -selfsign -keyfile key -in csr -out cert -notext -startdate 20200101000000Z -enddate ${end}`,
  ]) {
    execFileSync('openssl', command.split(' '), { cwd, stdio: 'pipe' });
  }
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name), 'utf8'));
  const trusted = getCACertificates();
  setDefaultCACertificates([cert]);
  onTestFinished(() => setDefaultCACertificates(trusted));
  return listen(createServer({ key, cert }, (_request, response) => response.end()));
}
