import { expect, test } from '@jest/globals';
import MarkdownIt from 'markdown-it';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

const filesUnder = (...folders: string[]): string[] =>
  folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []));

const isMarkdown = (path: string): boolean => path.endsWith('.md');
const MANUAL = filesUnder('docs').filter(isMarkdown);
const PAGES = [...readdirSync('.').filter(isMarkdown), ...MANUAL];

/** A page's links, and the anchors that GitHub gives its headings. Code is not searched for either. */
function parse(path: string): { links: string[]; anchors: string[] } {
  const tokens = new MarkdownIt().parse(readFileSync(path, 'utf8'), {});
  const links = tokens
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []);
  const anchors = tokens
    .filter((_, index) => tokens[index - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );
  return { links: links.filter((link) => !/^\w+:/.test(link)), anchors };
}

const parsed = new Map(PAGES.map((page) => [page, parse(page)]));

function leadsSomewhere(link: string, from = 'README.md'): boolean {
  const [file, anchor] = link.split('#');
  const target = file ? join(dirname(from), file) : from;
  return anchor === undefined ? existsSync(target) : (parsed.get(target)?.anchors.includes(anchor) ?? false);
}

test('each relative link leads to a file, and each anchor to a heading', () => {
  const broken = [...parsed].flatMap(([page, { links }]) =>
    links.filter((link) => !leadsSomewhere(link, page)).map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page', () => {
  expect(parsed.get('README.md')?.links).toEqual(expect.arrayContaining(MANUAL));
});

test('each page that the source names exists', () => {
  // Specs name the pages of made-up projects.
  const sources = filesUnder(
    'apps',
    'libs',
    'docker',
    'scripts',
    'workflows',
    '.ci',
    'test/bench',
    'test/support',
  ).filter((path) => !path.endsWith('.spec.ts'));
  const named = sources.flatMap((path) =>
    Array.from(readFileSync(path, 'utf8').matchAll(/\bdocs\/[\w-]+\.md(#[\w-]+)?/g), ([link]) => ({ path, link })),
  );
  expect(named).toContainEqual({ path: 'docker/compose.yaml', link: 'docs/deployment.md' });
  expect(named.filter(({ link }) => !leadsSomewhere(link))).toEqual([]);
});
