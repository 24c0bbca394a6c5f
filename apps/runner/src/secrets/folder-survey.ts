import { type Dirent, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { look, stampOf } from '../files/stamp.js';
import type { SecretsPolicy } from '../projects/secrets-policy.js';

/** So that a first survey of a large folder does not keep the link and other calls waiting. */
const TURN_MS = 10;

/** Absolute paths. */
export interface Findings {
  secrets: string[];
  /** Each `.git`, folder or file. */
  repositories: string[];
  /** Each `node_modules`, which is not looked into. */
  packages: string[];
  /** Folders that cannot be listed. A command could close one to the survey, and open it again for itself. */
  closed: string[];
}

interface Listing {
  stamp: string;
  below: string[];
  found: [keyof Findings, string][];
}

/** Finds the secret files and repositories under a folder. It lists again only the folders that have changed. */
export class FolderSurvey {
  private listings = new Map<string, Listing>();

  constructor(
    private readonly root: string,
    private readonly policy: SecretsPolicy,
  ) {}

  async take(): Promise<Findings> {
    const findings: Findings = { secrets: [], repositories: [], packages: [], closed: [] };
    const listings = new Map<string, Listing>();
    const folders = [this.root];
    let turnEnds = performance.now() + TURN_MS;
    for (const folder of folders) {
      const stamp = stampOf(look(folder, { follow: false }));
      const known = this.listings.get(folder);
      const listing = known?.stamp === stamp ? known : this.list(folder, stamp);
      listings.set(folder, listing);
      for (const below of listing.below) folders.push(below);
      for (const [kind, path] of listing.found) findings[kind].push(path);
      if (performance.now() < turnEnds) continue;
      await yieldTurn();
      turnEnds = performance.now() + TURN_MS;
    }
    this.listings = listings;
    return findings;
  }

  private list(folder: string, stamp: string): Listing {
    const listing: Listing = { stamp, below: [], found: [] };
    let entries: Dirent[];
    try {
      entries = readdirSync(folder, { withFileTypes: true });
    } catch {
      return { ...listing, found: [['closed', folder]] };
    }
    if (basename(folder) === 'target' && entries.some(({ name }) => name === 'CACHEDIR.TAG')) return listing;
    const start = folder === '/' ? '/' : `${folder}/`;
    const rootLength = this.root === '/' ? 1 : this.root.length + 1;
    for (const entry of entries) {
      const path = start + entry.name;
      if (entry.name === '.git') listing.found.push(['repositories', path]);
      else if (this.policy.hides(path.slice(rootLength))) listing.found.push(['secrets', path]);
      // Installed packages are large, and their `.pem` files are certificate bundles that tools need.
      else if (entry.name === 'node_modules') listing.found.push(['packages', path]);
      else if (entry.isDirectory() && entry.name !== 'site-packages') listing.below.push(path);
    }
    return listing;
  }
}
