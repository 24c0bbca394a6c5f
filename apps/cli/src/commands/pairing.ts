import { DomainError, errorMessage } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { access, constants, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { type Folder, chosenData, digest, stateHome } from '../locations.js';
import { ServerClient, serverUrl } from '../server-client.js';

const Pairing = z.object({ client_id: z.string(), token: z.string(), code_digest: z.string() });
type Pairing = z.infer<typeof Pairing>;

/** The credential that one folder got from one server for a pairing code. It is never sent to another server. */
export class PairingFile {
  private readonly path: string;

  constructor(
    private readonly url: string,
    folder: Folder,
    data: string | undefined,
  ) {
    const home = data ? join(chosenData(data), 'runner') : stateHome();
    this.path = join(home, 'pairings', `${digest(`${serverUrl(url)} ${folder.path}`, 16)}.json`);
  }

  async read(): Promise<Pairing | undefined> {
    if (!existsSync(this.path)) return undefined;
    try {
      return Pairing.parse(JSON.parse(await readFile(this.path, 'utf8')));
    } catch {
      throw new DomainError('io_error', `Cannot read ${this.path}.`, 'Delete it, and connect with a new --code.');
    }
  }

  /** The same code again is answered from the file, so the command that paired can also restart the runner. */
  async enrol(code: string, clientId: string): Promise<Pairing> {
    const code_digest = digest(code.trim(), 16);
    const saved = await this.read().catch(() => undefined);
    if (saved?.code_digest === code_digest) return saved;
    await this.prepareFolder();
    const response = await new ServerClient(this.url).request('POST', '/api/pairing/enroll', {
      code,
      client_id: clientId,
    });
    const pairing = Pairing.parse({ ...((await response.json()) as object), code_digest });
    await writeFile(`${this.path}.new`, JSON.stringify(pairing), { mode: 0o600, flush: true });
    await rename(`${this.path}.new`, this.path);
    return pairing;
  }

  /** Before the code is spent, since it works only once. */
  private async prepareFolder(): Promise<void> {
    try {
      await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
      await access(dirname(this.path), constants.W_OK);
    } catch (error) {
      throw new DomainError('io_error', `Cannot save a credential (${errorMessage(error)}).`, 'Choose another --data.');
    }
  }
}
