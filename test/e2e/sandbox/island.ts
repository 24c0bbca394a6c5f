import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { folder } from '../../support/folders.js';

/** It is kept for documentation, and exists only on the island. */
export const ADDRESS = '192.0.2.10';
export const TOKEN = 'q7Zp2mX9vL4kT8wB';

const NAMES = ['registry.npmjs.org', 'packages.corp.test', 'proxy.corp.test', 'db.corp.test', 'other.test'];
const SET_UP = `PATH=$PATH:/usr/sbin; ip link set lo up && ip address add ${ADDRESS} dev lo &&
  mount --bind hosts /etc/hosts && mount --bind resolv.conf /etc/resolv.conf && exec "$@"`;

/** Starts a network namespace whose only hosts are the test's own. `wrapper` runs a program in it. */
export async function startIsland(serverUrl: string) {
  const { port } = new URL(serverUrl);
  const cwd = folder({
    hosts: `127.0.0.1 localhost\n${ADDRESS} ${NAMES.join(' ')}\n`,
    'resolv.conf': `nameserver ${ADDRESS}\noptions timeout:1 attempts:1\n`,
    'package/package.json': '{"name":"left","version":"1.0.0"}',
    log: '',
  });
  const names = `subjectAltName=${NAMES.map((name) => `DNS:${name}`).join()}`;
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem';
  execFileSync('openssl', [...request.split(' '), '-subj', '/CN=Island', '-addext', names], { cwd, stdio: 'pipe' });
  execFileSync('tar', ['-czf', 'left-1.0.0.tgz', 'package'], { cwd });

  const bridge = createServer((near) => {
    const far = connect(Number(port), '127.0.0.1').on('error', () => near.destroy());
    near
      .on('error', () => far.destroy())
      .pipe(far)
      .pipe(near);
  }).listen(join(cwd, 'server.sock'));
  const hosts = [process.execPath, fileURLToPath(new URL('island-hosts.mjs', import.meta.url)), ADDRESS, port, TOKEN];
  const island = spawn('unshare', ['--map-root-user', '--net', '--mount', 'sh', '-c', SET_UP, 'sh', ...hosts], {
    cwd,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  await once(island.stdout, 'data');

  const wrapper = ['nsenter', `--target=${island.pid}`, '--user', '--preserve-credentials', '--net', '--mount'];
  const cert = join(cwd, 'cert.pem');
  return {
    wrapper,
    trust: { NODE_EXTRA_CA_CERTS: cert, CURL_CA_BUNDLE: cert, npm_config_cafile: cert },
    /** What a person on the island gets from an address. */
    async visit(url: string) {
      const curl = ['curl', '-sS', '--noproxy', '*', '--cacert', cert, url];
      return (await promisify(execFile)(wrapper[0], [...wrapper.slice(1), ...curl])).stdout;
    },
    /** What has reached its hosts since the last call. */
    arrivals() {
      const lines = readFileSync(join(cwd, 'log'), 'utf8').split('\n').filter(Boolean);
      writeFileSync(join(cwd, 'log'), '');
      return lines;
    },
    close() {
      island.stdin.end();
      bridge.close();
    },
  };
}
