import { posix } from 'node:path';
import { ungrouped } from './layout.js';
import { META } from './model.js';

const RELATIVE_LINK = /\]\(([\w./-]+\.md)(#[^\s()]*)?\)/g;
const TECHNIQUE_LINK =
  /(?:\[([\w-]{1,100})\]\([\w./-]{0,300}TECHNIQUE\.md\)::)?\[([^[\]\n]{1,200})\]\(([\w./-]+\.md)(#[^\s()]*)?\)/g;
const RESOURCE_FILE = /^([^/]+)\/resources\/(.+)\.md$/;
const BARE_LINK = /\]\(([\w-]+)(#[^\s()]*)?\)/g;
const REF_LINK = /\]\((\w[\w-]*\/[\w/-]+(?:#[^\s()]*)?)\)/g;

/** Turns links to resources into refs that mean the same anywhere. A link is read from the file that it stands in. */
export function withResourceRefs(text: string, file: string): string {
  return text.replace(RELATIVE_LINK, (link, path: string, anchor: string | undefined) => {
    const [, workflow, slug] = RESOURCE_FILE.exec(linkedFile(file, path)) ?? [];
    return workflow && slug ? `](${workflow}/${slug}${anchor ?? ''})` : link;
  });
}

/** Turns links to other techniques into names that `get_technique` takes. A path means nothing to an agent. */
export function withTechniqueNames(text: string, file: string): string {
  return text.replace(
    TECHNIQUE_LINK,
    (link, group: string | undefined, label: string, path: string, anchor: string | undefined) => {
      const [, workflow, stem] = /^([^/]+)\/techniques\/(.+)\.md$/.exec(linkedFile(file, path)) ?? [];
      if (!workflow || !stem || path.endsWith('README.md')) return link;
      const segments = stem.replace(/\/TECHNIQUE$/, '').split('/');
      const isNear = workflow === META || file.startsWith(`${workflow}/`);
      const name = [...(isNear && stem !== 'TECHNIQUE' ? [] : [workflow]), ...segments].join('::') + (anchor ?? '');
      // `[group](…)::[op](…)` is one name, and a label that only repeats the name's end adds nothing.
      const isPlain = name.split(/::|#/).at(-1) === label.replaceAll('`', '') || name === label;
      const before = group === undefined || segments.at(-2) === group ? '' : `${group}::`;
      return before + (isPlain ? `[${name}]` : `[${label}](${name})`);
    },
  );
}

/** Qualifies links that are a bare slug, where `home` has a resource of that name. */
export function withQualifiedRefs(text: string, home: string, exists: (ref: string) => boolean): string {
  return text.replace(BARE_LINK, (link, slug: string, anchor: string | undefined) =>
    exists(`${home}/${slug}`) ? `](${home}/${slug}${anchor ?? ''})` : link,
  );
}

/** `../<workflow>/resources/x.md` is accepted with any number of `..` before it. A leading `/` is the root. */
export function linkedFile(from: string, path: string): string {
  const joined = ungrouped(path.startsWith('/') ? path.slice(1) : posix.join(posix.dirname(from), path));
  const [, named, rest = ''] = /^(?:\.\.\/)+(?:(\w[\w-]*)\/)?(resources\/.+)$/.exec(path) ?? [];
  if (!rest || RESOURCE_FILE.test(joined)) return joined;
  return `${named ?? from.slice(0, from.indexOf('/'))}/${rest}`;
}

/** What may be refs among the links of a text that has been through the functions above. */
export function refsIn(text: string): string[] {
  return [...new Set([...text.matchAll(REF_LINK)].map(([, ref = '']) => ref))];
}
