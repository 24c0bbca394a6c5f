import { Mutex } from 'async-mutex';
import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';

/** 32 MiB, three times over. A hash names its own cost, so this can rise without locking anyone out. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const KEY_BYTES = 32;

// The database shares Node's four worker threads, so a crowd at the sign-in page may take only one.
const worker = new Mutex();

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  const key = await derive(password, salt, COST);
  return ['scrypt', COST.N, COST.r, COST.p, salt, key.toString('base64url')].join('$');
}

/** Takes as long without a hash as with one, so that the time does not tell who has an account. */
export async function matchesPassword(password: string, hash: string | undefined): Promise<boolean> {
  if (hash === undefined) return hashPassword(password).then(() => false);
  const [, N, r, p, salt = '', key = ''] = hash.split('$');
  const derived = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return timingSafeEqual(derived, Buffer.from(key, 'base64url'));
}

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  // Keyboards differ in how they compose an accent.
  const typed = password.normalize('NFKC');
  const options = { ...cost, maxmem: 256 * cost.N * cost.r };
  return worker.runExclusive(
    () =>
      new Promise<Buffer>((resolve, reject) => {
        scrypt(typed, salt, KEY_BYTES, options, (error, key) => (error ? reject(error) : resolve(key)));
      }),
  );
}
