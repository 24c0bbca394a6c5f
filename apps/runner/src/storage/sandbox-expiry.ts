import { DAY_MS, NOTICE_MS, sizeInWords } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { entriesOf, measure } from '../files/measure.js';
import { JobFiles } from '../jobs/job-files.js';
import { STAND_INS } from '../programs/sandbox/keeper/messages.js';
import { realOf } from '../programs/sandbox/mounts.js';
import { Sandboxes } from '../programs/sandbox/sandboxes.js';
import { spentMountPoints } from './mount-points.js';
import { Notices } from './notices.js';
import { Trash } from './trash.js';

const KEPT_DAYS = 30;

/** Under a state folder. These fill again by themselves. */
const CACHES = ['sandbox/caches', 'sandbox/home/.cache', 'lsp'];
/** Each entry of these expires by itself. */
const TEMPORARY = ['sandbox/tmp', 'sandbox/var-tmp'];
const STAND_IN_FILES = `sandbox/${STAND_INS}`;
/** It exists once the expiry of temporary files has been announced for long enough. */
const ANNOUNCED = 'sandbox/tmp-expires';
/** Commands may have left anything in these. */
const WRITTEN = ['sandbox/home', 'sandbox/folders', ...TEMPORARY];

/** A project or a plugin. */
export interface Site {
  name: string;
  stateDir: string;
  /** Whether nothing runs for it or is about to. It is asked again at the last moment. */
  isQuiet(): boolean;
}

/** Bounds what programs leave in a site's sandbox and language-server caches, and clears those of an unused project. */
@Injectable()
export class SandboxExpiry {
  constructor(
    private readonly config: RunnerConfig,
    private readonly jobs: JobFiles,
    private readonly sandboxes: Sandboxes,
    private readonly notices: Notices,
    private readonly trash: Trash,
  ) {}

  /** Says whether it is done, and need not be asked again until the site has been used or a day has passed. */
  async bound(site: Site): Promise<boolean> {
    const { name, stateDir } = site;
    const expiring = [STAND_IN_FILES, ...((await this.hasAnnouncedTemporary(site)) ? TEMPORARY : [])];
    const old = await unchangedFor(KEPT_DAYS * DAY_MS, under(stateDir, expiring));
    const sandbox = join(stateDir, 'sandbox');
    const spent = (): string[] => [...spentMountPoints(sandbox, this.jobs.dir('')), ...old];
    if (spent().length > 0 && !(await this.clear(site, spent))) return false;

    const limit = this.config.settings.max_sandbox_mb * 1024 * 1024;
    const isOver = async (): Promise<boolean> =>
      (await measure(sandbox)).bytes + (await measure(join(stateDir, 'lsp'))).bytes > limit;
    const wasOver = await isOver();
    if (wasOver && !(await this.clear(site, () => under(stateDir, CACHES)))) return false;

    if (!wasOver || !(await isOver())) {
      this.notices.withdraw(sandbox);
      return true;
    }
    const what = `the home folder and /tmp of ${name}'s sandbox`;
    const size = `over ${sizeInWords(limit)} (max_sandbox_mb)`;
    const describe = (date: string): string =>
      `On ${date} the runner empties ${what}, unless they are no longer ${size}. Move what matters into the project.`;
    if (!this.notices.announce(sandbox, { noticeMs: NOTICE_MS, describe, site: stateDir })) return true;
    if (!(await this.clear(site, () => under(stateDir, WRITTEN)))) return false;
    this.notices.recordDeletion(sandbox, `what was in ${what}, which were ${size}`, stateDir);
    return true;
  }

  /** The copy for undo goes too. The next session makes it again. */
  async expire(site: Site, usedAt: number): Promise<void> {
    const { name, stateDir } = site;
    const home = join(stateDir, 'sandbox/home');
    const idleMs = Date.now() - usedAt;
    if (idleMs < KEPT_DAYS * DAY_MS - NOTICE_MS) {
      this.notices.withdraw(home);
      return;
    }
    const what = `the home folder, /tmp and caches of ${name}'s sandbox`;
    const describe = (date: string): string => `On ${date} the runner empties ${what}, unless the project is used.`;
    const hasHome = existsSync(home);
    const isDue = hasHome
      ? this.notices.announce(home, { noticeMs: NOTICE_MS, describe, usedAt })
      : idleMs >= KEPT_DAYS * DAY_MS;
    const paths = under(stateDir, [...CACHES, ...WRITTEN, STAND_IN_FILES, 'mirror']).filter((path) => existsSync(path));
    if (isDue && paths.length > 0 && (await this.clear(site, () => paths)) && hasHome)
      this.notices.recordDeletion(home, `what was in ${what}, after ${KEPT_DAYS} days without use`, stateDir);
  }

  /** False if the site is in use. */
  clear(site: Site, paths: () => string[]): Promise<boolean> {
    return this.sandboxes.ifVacant(site.stateDir, () => {
      if (!site.isQuiet()) return false;
      for (const path of paths()) if (isReachedWithoutLink(site.stateDir, path)) this.trash.put(path);
      return true;
    });
  }

  /** The rule is announced once, since a project in use would otherwise never be without a warning. */
  private async hasAnnouncedTemporary({ name, stateDir }: Site): Promise<boolean> {
    const [mark, subject] = [join(stateDir, ANNOUNCED), join(stateDir, 'sandbox/tmp')];
    if (existsSync(mark)) return true;
    if ((await unchangedFor(KEPT_DAYS * DAY_MS - NOTICE_MS, under(stateDir, TEMPORARY))).length === 0) {
      this.notices.withdraw(subject);
      return false;
    }
    const describe = (date: string): string =>
      `From ${date} the runner deletes what has been unchanged for ${KEPT_DAYS} days in /tmp and /var/tmp of ${name}'s sandbox. Move what matters into the project.`;
    if (!this.notices.announce(subject, { noticeMs: NOTICE_MS, describe, site: stateDir })) return false;
    writeFileSync(mark, '');
    this.notices.withdraw(subject);
    return true;
  }
}

async function unchangedFor(ms: number, folders: string[]): Promise<string[]> {
  const old: string[] = [];
  for (const path of folders.flatMap(entriesOf)) if ((await measure(path)).changedAt < Date.now() - ms) old.push(path);
  return old;
}

/** A command may have put a link in place of a folder of its own. */
function isReachedWithoutLink(stateDir: string, path: string): boolean {
  return realOf(dirname(path)) === join(realOf(stateDir) ?? stateDir, relative(stateDir, dirname(path)));
}

function under(stateDir: string, names: string[]): string[] {
  return names.map((name) => join(stateDir, name));
}
