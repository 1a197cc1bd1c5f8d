import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/folder.js';

export type Certificate = ReturnType<typeof certificate>;

/** A new certificate for `name` and its key, as paths and as text. Without an `issuer`, it is an authority's. */
export function certificate(name: string, issuer?: { certPath: string; keyPath: string }, altNames = `DNS:${name}`) {
  const folder = scratchFolder({ 'openssl.cnf': '' });
  const [certPath, keyPath] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const args = [
    ['req', '-x509', '-config', 'openssl.cnf', '-days', '2', '-subj', `/CN=${name}`, '-out', certPath],
    ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', keyPath],
    ['-addext', `basicConstraints=critical,CA:${!issuer}`],
    issuer ? ['-CA', issuer.certPath, '-CAkey', issuer.keyPath, '-addext', `subjectAltName=${altNames}`] : [],
  ];
  execFileSync('openssl', args.flat(), { cwd: folder, stdio: 'pipe' });
  return { certPath, keyPath, cert: readFileSync(certPath, 'utf8'), key: readFileSync(keyPath, 'utf8') };
}
