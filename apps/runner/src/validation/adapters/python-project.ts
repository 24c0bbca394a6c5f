import { join, posix } from 'node:path';
import type { PythonLayout } from '../driver/plan.js';
import { upwards } from '../source.js';
import { type Place, type StepRequest, strings } from './adapter.js';

type Lists = Record<string, unknown>;

interface PyProject {
  project: { name?: unknown; dependencies?: unknown; 'optional-dependencies'?: Lists };
  'dependency-groups': Lists;
  tool: Record<string, unknown> & {
    uv?: { workspace?: { members?: unknown }; 'dev-dependencies'?: unknown };
    poetry?: { name?: unknown; dependencies?: Lists; group?: Record<string, { dependencies?: Lists }> };
    setuptools?: { 'package-dir'?: Lists; packages?: { find?: { where?: unknown } } };
    maturin?: { 'python-source'?: unknown };
  };
}

export function pyproject({ source, dir }: Place): Promise<Partial<PyProject>> {
  return source.manifest<PyProject>(dir, 'pyproject.toml');
}

/** The name at the start of a requirement, in the form in which Python's packaging compares names. */
function normalised(requirement: string): string {
  return (/^\s*([\w.-]*)/.exec(requirement)?.[1] ?? '').replace(/[-_.]+/g, '-').toLowerCase();
}

export async function projectName(place: Place): Promise<string | undefined> {
  const { source, dir } = place;
  const { project, tool } = await pyproject(place);
  const [name] = strings([
    project?.name,
    tool?.poetry?.name,
    /^\[metadata\]$[^[]*?^name *[=:] *(\S+)/m.exec((await source.text(dir, 'setup.cfg')) ?? '')?.[1],
    /\bname *= *["']([\w.-]+)["']/.exec((await source.text(dir, 'setup.py')) ?? '')?.[1],
  ]);
  return name && normalised(name);
}

export async function requirements(place: Place): Promise<string[]> {
  const { source, dir } = place;
  const { project, tool, 'dependency-groups': groups } = await pyproject(place);
  const lists = [project?.['optional-dependencies'], groups].flatMap((named) => Object.values(named ?? {}));
  const poetry = [tool?.poetry, ...Object.values(tool?.poetry?.group ?? {})];
  const inSettings = /^install_requires *[=:](.*(?:\n[ \t].*)*)/m.exec((await source.text(dir, 'setup.cfg')) ?? '');
  const inScript = /\binstall_requires *= *[[(]([^]*?)[\])]\s*[,)]/.exec((await source.text(dir, 'setup.py')) ?? '');
  const all = [
    ...[project?.dependencies, tool?.uv?.['dev-dependencies'], ...lists].flatMap(strings),
    ...poetry.flatMap((owner) => Object.keys(owner?.dependencies ?? {})),
    ...(inSettings?.[1]?.split('\n') ?? []),
    ...(inScript?.[1]?.match(/(?<=["'])\w[^"']*/g) ?? []),
  ];
  return [...new Set(all.map(normalised).filter(Boolean))];
}

export async function layoutOf(step: StepRequest, tool: string): Promise<PythonLayout> {
  const { source, dir, root, siblings } = step;
  const places = [step, ...siblings];
  const sources = (await Promise.all(places.map(sourcesOf))).flat().map((path) => join(root, path));
  const layout = { packages: places.map((place) => join(root, place.dir)), sources };
  for (const folder of upwards(dir)) {
    if (!(await source.hasAny(folder, ['uv.lock']))) continue;
    return { ...layout, uv: { workspace: join(root, folder), flags: await flagsInstalling(tool, step, folder) } };
  }
  return layout;
}

/** What setuptools writes beside the source when uv installs a package. */
export async function buildLeftovers(step: StepRequest): Promise<string[]> {
  const leftovers = [step, ...step.siblings].map(async (place) => {
    const names = strings([(await pyproject(place)).project?.name, await projectName(place)]);
    return [place.dir, ...(await sourcesOf(place))].flatMap((folder) =>
      names.map((name) => join(step.root, folder, `${name.replace(/[^\w.]/g, '_')}.egg-info`)),
    );
  });
  return [...new Set((await Promise.all(leftovers)).flat())];
}

async function sourcesOf(place: Place): Promise<string[]> {
  const { setuptools, maturin } = (await pyproject(place)).tool ?? {};
  const named = strings([
    setuptools?.['package-dir']?.[''],
    ...strings(setuptools?.packages?.find?.where),
    maturin?.['python-source'],
  ]);
  const inside = [...named, 'src'].map((path) => posix.normalize(path)).filter((path) => !/^[./]/.test(path));
  return [...new Set(inside)].map((path) => posix.join(place.dir, path));
}

/** uv installs only the `dev` group unless told more, and in a workspace's member not that of the root. */
async function flagsInstalling(tool: string, place: Place, workspace: string): Promise<string[]> {
  for (const dir of new Set([place.dir, workspace])) {
    const { project, tool: tools, 'dependency-groups': groups } = await pyproject({ ...place, dir });
    const listing = (lists: Lists = {}): string[] =>
      Object.keys(lists).filter((name) => strings(lists[name]).map(normalised).includes(tool));
    const whole = dir === place.dir ? [] : ['--all-packages'];
    const always = { dev: groups?.dev, older: tools?.uv?.['dev-dependencies'], main: project?.dependencies };
    if (listing(always).length > 0) return whole;
    const [group] = listing(groups);
    const [extra] = listing(project?.['optional-dependencies']);
    if (group ?? extra) return [...whole, group ? `--group=${group}` : `--extra=${extra ?? ''}`];
  }
  return [];
}
