import { z } from 'zod';
import { OwnersPrograms } from './owners-programs.js';

const BEGIN = '<!-- farhand -->';
const END = '<!-- /farhand -->';
const ADDRESS =
  /^(?:(https?|ssh|git):\/\/(?:[^/]*@)?([\w.-]+)(:\d+)?\/|(?:[^/@]+@)?([\w.-]+):(?!\/\/))\/?([\w.~/-]+?)(?:\.git)?\/?$/;

const OpenRequests = z.array(z.object({ url: z.string(), body: z.string(), isCrossRepository: z.boolean() }));

/** A repository's place on a forge. */
export interface Forge {
  host: string;
  path: string;
  page: string;
}

export interface Proposal {
  branch: string;
  base?: string;
  title: string;
  body: string;
}

export function forgeAt(url: string): Forge | undefined {
  const [, scheme = '', urlHost, port = '', host = urlHost, path] = ADDRESS.exec(url) ?? [];
  if (host === undefined || path === undefined) return undefined;
  return {
    host,
    path,
    page: `${scheme.startsWith('http') ? `${scheme}://${host}${port}` : `https://${host}`}/${path}`,
  };
}

/** Opens the branch's pull request, or updates the open one. Nothing if `gh` is missing, or not signed in to that host. */
export async function proposeWithGh(
  programs: OwnersPrograms,
  { host, path }: Forge,
  { branch, base, title, body }: Proposal,
): Promise<string | undefined> {
  if (!(await programs.attempt(['gh', 'auth', 'status', `--hostname=${host}`])).isSuccess) return undefined;
  const [repo, head] = [`--repo=${host}/${path}`, `--head=${branch}`];
  const listed = await programs.run([
    'gh',
    'pr',
    'list',
    repo,
    head,
    '--state=open',
    '--json=url,body,isCrossRepository',
  ]);
  const open = OpenRequests.parse(JSON.parse(listed.stdout)).find(({ isCrossRepository }) => !isCrossRepository);
  if (open) {
    await programs.run(['gh', 'pr', 'edit', open.url, repo, '--body-file=-'], withOurPart(open.body, body));
    return open.url;
  }
  const create = [
    'gh',
    'pr',
    'create',
    repo,
    head,
    ...(base ? [`--base=${base}`] : []),
    `--title=${title}`,
    '--body-file=-',
  ];
  return /^https?:\/\/\S+/m.exec((await programs.run(create, withOurPart('', body))).stdout)?.[0];
}

/** What people have written around it stays. */
export function withOurPart(text: string, part: string): string {
  const [from, to] = [text.indexOf(BEGIN), text.lastIndexOf(END)];
  const marked = `${BEGIN}\n${part}\n${END}`;
  return from >= 0 && to > from
    ? text.slice(0, from) + marked + text.slice(to + END.length)
    : `${text}\n\n${marked}`.trim();
}

/** Where a person opens the request themselves. Most forges print that in answer to a push. */
export function linkFor(forge: Forge | undefined, branch: string, answer: string): string | undefined {
  const printed = /^remote:.*?(https?:\/\/\S*(?:pull|merge_requests|compare)\S*)/m.exec(answer)?.[1];
  if (printed !== undefined || !forge) return printed;
  const name = encodeURIComponent(branch);
  if (forge.host.includes('github')) return `${forge.page}/pull/new/${name}`;
  if (forge.host.includes('gitlab'))
    return `${forge.page}/-/merge_requests/new?merge_request%5Bsource_branch%5D=${name}`;
  return forge.host === 'bitbucket.org' ? `${forge.page}/pull-requests/new?source=${name}` : forge.page;
}
