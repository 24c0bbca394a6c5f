import { z } from 'zod';
import { ABSENT } from '../git/changes.js';
import { type RawPath, fields, nulTerminated, onDisk } from '../git/raw-path.js';
import type { ObjectStore } from './object-store.js';
import { Records } from './records.js';
import type { Listing } from './source-listing.js';
import { lstat } from './survey.js';

const MAX_OUTPUTS = 5000;
const OutputsRecord = z.object({ version: z.literal(1), stamps: z.array(z.tuple([z.string(), z.string()])) });
/** A person may save a new file while a check runs. One of these kinds, or among the code, is taken for theirs, unless it is in a build folder. */
const WRITTEN_BY_HAND =
  /\.([cm]?[jt]sx?|vue|svelte|pyi?|go|rs|[ch](pp)?|cc|java|kts?|rb|php|cs|swift|sh|sql|md|toml|ya?ml|s?css|less|svg|proto|graphql|mdx|rst)$|(^|\/)(src|lib|app)\/(?!.*\.(log|tmp|out)$)/;
const BUILD_FOLDER = /(^|\/)(dist|build|out|target|coverage|htmlcov|reports?|test-results|\.cache)\//;

/** Untracked files that a check made. They are not source until someone else changes them, or Git tracks them. */
export class CheckOutputs {
  private readonly records: Records<typeof OutputsRecord>;
  private stamps?: Map<RawPath, string>;

  constructor(
    dir: string,
    private readonly objects: ObjectStore,
  ) {
    this.records = new Records(dir, OutputsRecord);
  }

  /** Those that are as a check left them. */
  async current(): Promise<RawPath[]> {
    return [...(await this.known())].flatMap(([path, stamp]) => (this.stampOf(path) === stamp ? path : []));
  }

  async leaveOutOf(listing: Listing): Promise<Listing> {
    const outputs = new Set(await this.current());
    if (outputs.size === 0) return listing;
    return listing.map(({ mount, output }) => {
      const kept = fields(output).filter(
        (record) => !(record.startsWith('? ') && outputs.has(mount + record.slice(2))),
      );
      return { mount, output: nulTerminated(kept) };
    });
  }

  /**
   * Takes in the files that appeared during a check, and says whether there were any. If anything else of the runner's
   * wrote to the project meanwhile, only those count that an earlier check also made.
   */
  async adopt(before: string, after: string, wasAlone: boolean): Promise<boolean> {
    const known = await this.known();
    const isOutput = (path: RawPath): boolean =>
      known.has(path) || (wasAlone && (!WRITTEN_BY_HAND.test(path) || BUILD_FOLDER.test(path)));
    const made = (await this.objects.differences(before, after)).flatMap(({ before: { mode, path } }) =>
      mode === ABSENT && isOutput(path) ? path : [],
    );
    if (made.length === 0) return false;
    const paths = [...(await this.current()), ...made].slice(0, MAX_OUTPUTS);
    this.stamps = new Map(paths.map((path) => [path, this.stampOf(path)]));
    await this.records.put('outputs', { version: 1, stamps: [...this.stamps] });
    return true;
  }

  private async known(): Promise<Map<RawPath, string>> {
    const stored = this.stamps ?? new Map((await this.records.get('outputs'))?.stamps);
    return (this.stamps ??= stored);
  }

  private stampOf(path: RawPath): string {
    const stats = lstat(onDisk(this.objects.root, path));
    return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : 'absent';
  }
}
