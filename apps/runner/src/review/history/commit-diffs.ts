import { caseless } from '@farhand/protocol';
import { type Change, listChanges } from '../../git/changes.js';
import type { Repository } from '../../git/repository.js';
import { shown } from '../../git/raw-path.js';
import { secretsMoved, withholdSecrets } from '../../git/withhold-secrets.js';
import type { Masks } from '../../masking/masks.js';
import type { SecretsPolicy } from '../../projects/secrets-policy.js';
import { blobSide, maskDiff, sidesOf } from '../diffs/mask-diff.js';
import { patches } from '../diffs/patches.js';
import type { LogEntry, Selection } from './log-walk.js';

const WITHHELD = 'Withheld: the lines were then in a secret file, or outside the project.\n';
const TRACED_FILE = /^diff --git [^]*?^--- (.*?)\t?\n\+\+\+ (.*?)\t?\n(?=@@ -)/m;

/** What commits did to the selected files, with secret files left out and secret values masked. */
export class CommitDiffs {
  constructor(
    private readonly repository: Repository,
    private readonly selection: Selection,
    private readonly secrets: SecretsPolicy,
    private readonly masks: Masks,
  ) {}

  /** Stops at the first file that takes it past `maxBytes`. A merge is compared with its first parent. */
  async of(entry: LogEntry, maxBytes: number): Promise<string> {
    if (this.selection.lines) return this.ofLines(entry);
    let text = '';
    for await (const [change, diff] of patches(await this.changesOf(entry))) {
      text += await maskDiff(this.hunksWithText(diff), this.masks, sidesOf(change));
      if (Buffer.byteLength(text) > maxBytes) break;
    }
    return text;
  }

  /** Whether traced lines lay in a file that may be shown once this commit was made. */
  mayShowLines({ patch }: LogEntry): boolean {
    const after = TRACED_FILE.exec(patch)?.[2];
    return after === undefined || this.isVisible(nameIn(after));
  }

  private async ofLines({ patch, hash, parent = hash }: LogEntry): Promise<string> {
    if (patch.trim() === '') return '';
    const header = TRACED_FILE.exec(patch);
    const [from, to] = [header?.[1], header?.[2]].map((side) => nameIn(side ?? ''));
    if (!header || !this.isVisible(to) || (header[1] !== '/dev/null' && !this.isVisible(from))) return WITHHELD;
    const hunks = patch.slice(header.index + header[0].length);
    // One range has one file. Anything more is a merge's, whose names have not been checked.
    if (/^diff --git /m.test(hunks)) return WITHHELD;
    const own = (name = ''): string => name.slice(shown(this.repository.prefix).length);
    const isMoved = own(to) !== this.selection.path || (from !== undefined && from !== to);
    const names = isMoved ? `--- ${from === undefined ? '/dev/null' : `a/${own(from)}`}\n+++ b/${own(to)}\n` : '';
    const sides = [`${hash}:${to}`, `${parent}:${from ?? to}`].map((blob) => blobSide(this.repository.git, blob));
    return maskDiff(names + hunks, this.masks, sides);
  }

  /** Takes a name from the top of the repository, which may lie above the project. */
  private isVisible(name: string | undefined): boolean {
    const prefix = shown(this.repository.prefix);
    return name !== undefined && name.startsWith(prefix) && !this.secrets.hides(name.slice(prefix.length));
  }

  /** All of the commit is listed first, since only that shows what was moved out of a secret file. */
  private async changesOf({ hash, parent, files }: LogEntry): Promise<Change[]> {
    const command = ['diff-tree', ...(parent ? [parent] : ['--root', '--no-commit-id']), hash];
    const all = await listChanges({ git: this.repository.git, command, mount: '', endsAtWorkingFiles: false });
    const moved = await secretsMoved(all, this.secrets, () => Promise.resolve([]));
    const { path = '.', follows, text } = this.selection;
    const named = new Set(files.map((file) => file.path));
    const isSelected = (name: string): boolean =>
      follows || text !== undefined ? named.has(name) : path === '.' || name.startsWith(`${path}/`);
    return (await withholdSecrets(all, this.secrets, moved)).filter(
      ({ file }) => isSelected(file.path) || (file.from !== undefined && isSelected(file.from)),
    );
  }

  /** Of a file that was found by a text, the hunks that add or remove its longest line. */
  private hunksWithText(diff: string): string {
    const [longest] = this.selection.text?.split(/\r?\n/).sort((a, b) => b.length - a.length) ?? [];
    if (!longest) return diff;
    const sought = caseless(longest);
    const [header = '', ...hunks] = diff.split(/(?<=\n)(?=@@ -)/);
    const changesIt = (line: string): boolean => /^[-+]/.test(line) && caseless(line).includes(sought);
    const wanted = hunks.filter((hunk) => hunk.split('\n').some(changesIt));
    return wanted.length > 0 ? header + wanted.join('') : diff;
  }
}

/** The name in one side of a diff's header. Nothing for `/dev/null`, or for quoting that JSON does not share. */
function nameIn(side: string): string | undefined {
  try {
    return /^[ab]\/([^]+)/.exec(side.startsWith('"') ? (JSON.parse(side) as string) : side)?.[1];
  } catch {
    return undefined;
  }
}
