import { afterAll, expect, it } from '@jest/globals';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { SecretsPolicy } from '../projects/secrets-policy.js';
import { readRunnerFile } from './load-config.js';

const HEAD = 'server_url = "https://farhand.example.com"\nclient_id = "box"\n';
const dir = mkdtempSync(join(tmpdir(), 'farhand-test-'));
afterAll(() => rmSync(dir, { recursive: true }));

function read(toml: string | Buffer) {
  writeFileSync(join(dir, 'runner.toml'), toml);
  return readRunnerFile(join(dir, 'runner.toml'));
}

it.each([
  [HEAD.replaceAll('\n', '\r'), /line 1: it ends in a bare carriage return/],
  [`${HEAD}token = “key”\n`, /line 3: column 9 has a curly quote/],
  [`${HEAD}token =\u00a0"key"\n`, /line 3: column 8 has a no-break space/],
  [`${HEAD}[policy]\nallowed_roots = [""]\n`, /allowed_roots\[0\]: is empty/],
  [`${HEAD}[secrets]\nallow = [" "]\n`, /allow\[0\]: is empty/],
  [`${HEAD}data_dir = ""\n`, /data_dir: is empty/],
  [`${HEAD}[policy]\nsandbx = "workspace"\n`, /policy: Unrecognized key: "sandbx"/],
  [`${HEAD}[capabilities]\nshell = false\n`, /Unrecognized key: "capabilities"/],
  [`${HEAD}temporary_projects_root = "/tmp"\n`, /Unrecognized key: "temporary_projects_root"/],
  [`${HEAD}[shell]\nmax_persistent_shells = 1\n`, /shell: Unrecognized key: "max_persistent_shells"/],
  [`${HEAD}[[projects]]\nid = "a"\npath = "a"\ndisabled = true\n`, /projects\[0\]: Unrecognized key: "disabled"/],
  [`${HEAD}transport = "quic"\n`, /transport: /],
])('names what is wrong with %j', async (toml, cause) => {
  await expect(read(toml)).rejects.toThrow(cause);
});

it('names another encoding', async () => {
  await expect(read(Buffer.from(`\ufeff${HEAD}`, 'utf16le'))).rejects.toThrow('not UTF-8');
});

it('hides a secret that is named from the home folder', async () => {
  const { secrets } = await read(`${HEAD}[secrets]\nhide = ["~/code/shop/live.yml"]\n`);
  const policy = new SecretsPolicy(join(homedir(), 'code/shop'), secrets, []);
  expect(['live.yml', 'test.yml'].map((path) => policy.hides(path))).toEqual([true, false]);
});
