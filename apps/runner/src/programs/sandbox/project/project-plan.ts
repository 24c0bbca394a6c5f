import { basename, join } from 'node:path';
import { isWithin } from '../../../files/is-within.js';
import type { Findings } from '../../../secrets/folder-survey.js';
import type { KnownSecrets } from '../../../secrets/known-secrets.js';
import { type Checkout, checkoutAt } from '../git/checkouts.js';
import type { GitMounts, GitPlan } from '../git/git-mounts.js';
import type { Mount } from '../mounts.js';
import type { LinkedPackages } from './linked-packages.js';
import type { Origins } from './origins.js';
import type { SecretMounts } from './secret-mounts.js';

export interface ProjectRequest {
  root: string;
  /** The root, or the checkout that it is a part of. */
  area: string;
  mayWrite: boolean;
  /** For a worktree, the project that it was made from. Its installed packages may be linked in. */
  sourceRoot?: string;
  /** Real folders that were granted. Their secret files are covered like the project's. */
  granted: string[];
}

/** Works out how one sandbox sees its project, and the folders that come with it. */
export class ProjectPlanner {
  constructor(
    private readonly known: KnownSecrets,
    private readonly origins: Origins,
    private readonly secrets: SecretMounts,
    private readonly git: GitMounts,
    private readonly packages: LinkedPackages,
  ) {}

  async plan({
    root,
    area,
    mayWrite,
    sourceRoot,
    granted,
  }: ProjectRequest): Promise<GitPlan & { secretFiles: string[] }> {
    const { origins } = this;
    const found = await this.known.survey(area);
    const trusts = (link: string, target: string): boolean => origins.trusts(link, target);
    const isSources = (target: string): boolean =>
      sourceRoot !== undefined && isWithin(sourceRoot, target) && basename(target) === 'node_modules';
    const linked = await this.packages.mounts(
      area,
      found.packages,
      (link, target) => isSources(target) || trusts(link, target),
    );
    const brought = linked.flatMap(({ kind, path }) =>
      kind === 'readable' && !path.includes('/node_modules') ? path : [],
    );
    const others = await Promise.all([...brought, ...granted].map((folder) => this.known.survey(folder)));
    const all = (kind: keyof Findings): string[] => [
      ...new Set([found, ...others].flatMap((findings) => findings[kind])),
    ];

    const isOwn = (dotGit: string): boolean => dotGit !== join(area, '.git') && origins.isOwn(dotGit);
    const places = all('repositories').filter((dotGit) => !isOwn(dotGit));
    const checkouts = places.flatMap((dotGit): Checkout | [] => checkoutAt(dotGit, area, trusts) ?? []);
    const covers: Mount[] = [
      ...(await this.secrets.for(all('secrets'), checkouts)),
      ...all('closed').map((path): Mount => ({ kind: 'secret', path })),
    ];
    const covered = covers.flatMap(({ kind, path }) => (kind === 'link' ? [] : path));
    const git = await this.git.plan({ root, area, checkouts, covered, mayWrite, isOwn });
    origins.save([...covered, ...places]);
    const own: Mount[] = [
      { kind: 'readable', path: area },
      { kind: mayWrite ? 'writable' : 'readable', path: root },
    ];
    return { ...git, secretFiles: all('secrets'), mounts: [...own, ...linked, ...git.mounts, ...covers] };
  }
}
