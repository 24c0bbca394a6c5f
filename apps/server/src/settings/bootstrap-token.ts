import { newToken } from '@farhand/identity';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The admin token of a server that was given none: made at the first start, and kept in the data folder. */
export function storedBootstrapToken(dataDir: string): string {
  const file = join(dataDir, 'admin-token');
  if (!existsSync(file)) writeFileSync(file, `${newToken('wc_admin_')}\n`, { mode: 0o600, flag: 'wx' });
  return readFileSync(file, 'utf8').trim();
}
