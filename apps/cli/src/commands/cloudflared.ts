import { DomainError, clip } from '@farhand/protocol';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const PATIENCE_SECS = 45;
const KILL_AFTER_MS = 3000;
// Its errors name api.trycloudflare.com, which is not the tunnel.
const ADDRESS = /https:\/\/(?!api\.)[a-z\d-]+\.trycloudflare\.com(?=\s|$)/;

/** Of cloudflared's variables only those about the way out are kept. `TUNNEL_NAME`, say, would start another tunnel. */
const WITHHELD = /^(?:FARHAND_|WEBCODEX_|TUNNEL_(?!TRANSPORT_PROTOCOL$|EDGE|REGION$|CACERT$))/;

interface Tunnel {
  /** The public address, once cloudflared has been given one. */
  url: Promise<string>;
  /** Rejects if cloudflared ends by itself, since the address ends with it. */
  ended: Promise<void>;
  close(): Promise<void>;
}

/** Opens a Cloudflare quick tunnel to a local server. */
export function openTunnel(localUrl: string): Tunnel {
  // An empty `--config` keeps out the user's config.yml, whose ingress rules would outrank `--url`.
  const args = ['tunnel', '--config', '', '--no-autoupdate', '--grace-period', '1s', '--url', localUrl];
  // Left to itself a quick tunnel tries only QUIC, which many firewalls drop.
  if (!process.env.TUNNEL_TRANSPORT_PROTOCOL) args.push('--protocol', 'auto');
  const child = spawn('cloudflared', args, {
    stdio: ['ignore', 'ignore', 'pipe'],
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !WITHHELD.test(name))),
  });
  const log = createInterface(child.stderr);
  let lastLine = 'nothing';
  log.on('line', (line) => (lastLine = clip(line.trim(), 300) || lastLine));
  const failure = (what: string): DomainError =>
    new DomainError(
      'io_error',
      `cloudflared ${what}. It last said: ${lastLine}.`,
      'Check the network and start again, or run a tunnel of your own and set FARHAND_PUBLIC_URL.',
    );

  const closed = new Promise((resolve) => child.once('close', resolve));
  const ended = new Promise<void>((_, reject) => {
    child.once('error', (error: NodeJS.ErrnoException) =>
      reject(error.code === 'ENOENT' ? notInstalled() : failure(`could not start (${error.message})`)),
    );
    child.once('close', (code, signal) => reject(failure(`ended with ${signal ?? `exit code ${String(code)}`}`)));
  });
  const announced = new Promise<string>((resolve, reject) => {
    setTimeout(() => reject(failure(`gave no address in ${PATIENCE_SECS} seconds`)), PATIENCE_SECS * 1000).unref();
    log.on('line', (line) => {
      const [address] = ADDRESS.exec(line) ?? [];
      if (address) resolve(address);
    });
  });

  return {
    url: Promise.race([announced, ended.then(() => announced)]),
    ended,
    async close() {
      child.kill();
      const patience = setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS);
      await closed;
      clearTimeout(patience);
    },
  };
}

function notInstalled(): DomainError {
  return new DomainError(
    'not_found',
    'cloudflared is not on your PATH.',
    'Install it from https://github.com/cloudflare/cloudflared, or leave out --tunnel.',
  );
}
