import ignore, { type Ignore } from 'ignore';
import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { Git } from '../../git/git.js';
import { isCacheByName } from '../../git/ignored-data.js';
import { deadline } from '../../pacing/time-limits.js';
import { GIT_PATIENCE_MS, readSettings } from './git-location.js';

interface Rules {
  /** The top of the working tree that the folder is in. */
  top: string;
  /** Innermost first. */
  files: { folder: string; patterns: Ignore }[];
}

/**
 * Tells source from ignored data and caches, for one look at a project. It reads the ignore files itself, since a
 * folder with no repository has them too. Paths are absolute.
 */
export class SourceRules {
  private readonly rules = new Map<string, Rules>();
  private readonly tracked = new Map<string, Buffer>();

  constructor(
    private readonly root: string,
    private readonly top: string,
  ) {}

  async ignores(path: string, isFolder: boolean): Promise<boolean> {
    for (const { folder, patterns } of (await this.rulesIn(dirname(path))).files) {
      const { ignored, unignored } = patterns.test(path.slice(folder.length + 1) + (isFolder ? '/' : ''));
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  async isCache(path: string, isFolder: boolean): Promise<boolean> {
    const name = path.slice(this.root.length + 1) + (isFolder ? '/' : '');
    const verdict = isFolder && existsSync(join(path, 'CACHEDIR.TAG')) ? 'always' : isCacheByName(name);
    if (verdict === 'never' || (verdict === 'if ignored' && !(await this.ignores(path, true)))) return false;
    return !(await this.tracks(path, isFolder));
  }

  private async tracks(path: string, isFolder: boolean): Promise<boolean> {
    const { top } = await this.rulesIn(dirname(path));
    const dir = top.length > this.root.length ? top : this.root;
    let names = this.tracked.get(dir);
    if (!names) {
      const git = new Git(dir, { signal: deadline(GIT_PATIENCE_MS) });
      const listed = await git.run(['ls-files', '-z']).catch(() => Buffer.alloc(0));
      this.tracked.set(dir, (names = Buffer.concat([Buffer.alloc(1), listed])));
    }
    const name = `\0${relative(dir, path)}`;
    // A submodule is listed as a file.
    return names.includes(`${name}\0`) || (isFolder && names.includes(`${name}/`));
  }

  private async rulesIn(folder: string): Promise<Rules> {
    const known = this.rules.get(folder);
    if (known) return known;
    const isTop = folder === this.top || basename(folder) === '' || existsSync(join(folder, '.git'));
    const outer = isTop ? { top: folder, files: [] } : await this.rulesIn(dirname(folder));
    const names = ['.gitignore', ...(isTop ? ['.git/info/exclude'] : [])].filter((name) =>
      existsSync(join(folder, name)),
    );
    const texts = await Promise.all(names.map((name) => readSettings(join(folder, name))));
    const own = texts.map((text) => ({
      folder,
      patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text),
    }));
    const rules = { top: outer.top, files: [...own, ...outer.files] };
    this.rules.set(folder, rules);
    return rules;
  }
}
