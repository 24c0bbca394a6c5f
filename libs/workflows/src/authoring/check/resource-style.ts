import { posix } from 'node:path';
import { Markdown } from '../../definitions/markdown.js';
import { memo } from '../../definitions/memo.js';
import { META } from '../../definitions/model.js';
import type { Problem } from '../../definitions/problems.js';
import { linkedFile } from '../../definitions/resource-links.js';
import { type Corpus, type Flagged, at, entrySite } from './corpus.js';

const GUIDE_MAP = 'Planning artifact to guide map';
const TEMPLATE_TITLE = /(artifact|format|skeleton|structure|template)$/i;
/** A shorter lead has room to say what the resource is, and hardly for a rule. */
const MIN_LEAD_CHARS = 100;

const isResource = (file: string): boolean => /\/resources\/.+\.md$/.test(file) && !file.endsWith('/README.md');

export function* artifactGuides(corpus: Corpus): Iterable<Problem> {
  const { files } = corpus.library;
  const subjects = memo((folder) =>
    [...files.keys()]
      .filter((file) => isResource(file) && posix.dirname(file) === folder)
      .map((file) => subjectOf(corpus.outline(file)))
      .join('\n'),
  );
  const guideMap = memo((readme) => guideMapOf(corpus.outline(readme)));
  for (const technique of corpus.techniques) {
    const folder = technique.file.replace(/\/techniques\/.*/, '/resources');
    const readme = `${folder}/README.md`;
    for (const { id, artifact } of technique.outputs) {
      if (artifact === undefined) continue;
      const site = entrySite(technique, 'outputs', id);
      const guides = guideMap(readme).get(artifact);
      if (!guides && ![folder, `${META}/resources`].some((place) => subjects(place).includes(artifact)))
        yield at(site, `no resource is the guide to ${artifact}; list one under "## ${GUIDE_MAP}" in ${readme}`);
      // A row without a link says in words where the guide is.
      if (guides?.length && !guides.some((path) => files.has(posix.join(folder, path))))
        yield at(
          site,
          `${readme} gives ${guides.join(' and ')} as the guide to ${artifact}, and there is no such file`,
        );
    }
  }
}

/** The links of each row, by the file names in its first cell. */
function guideMapOf(readme: Markdown): Map<string, string[]> {
  const section = readme.sections.find(({ title }) => title.toLowerCase() === GUIDE_MAP.toLowerCase());
  const rows = section ? readme.under(section).split('\n') : [];
  return new Map(
    rows.flatMap((row) => {
      const links = new Markdown(row).links().map(({ href }) => href.replace(/#.*/, ''));
      const names = row.split('|')[1]?.replaceAll('`', '').split(',') ?? [];
      return names.map((name) => [name.trim(), links.filter((path) => path.endsWith('.md'))] as const);
    }),
  );
}

/** Where a resource with a template says what it is the guide to. Elsewhere it may only mention a file. */
function subjectOf(markdown: Markdown): string {
  const { sections, lines } = markdown;
  if (!sections.some(({ level, title }) => level > 1 && TEMPLATE_TITLE.test(title))) return '';
  const statements = lines.flatMap((line) => /creation guide for.*/i.exec(line)?.[0] ?? []);
  return [...lines.slice(0, leadEnd(markdown)), ...statements].join('\n');
}

/** A link with an anchor delivers one section, so its reader never sees what stands above the first. */
export function* sectionFraming({ library: { files }, outline }: Corpus): Iterable<Flagged> {
  const cited = new Set<string>();
  for (const [file, text] of files)
    for (const [, path = ''] of text.matchAll(/\]\(([\w./-]+\.md)#[^\s()]+\)/g))
      if (linkedFile(file, path) !== file) cited.add(linkedFile(file, path));
  // workflow-server goes by a file's name alone, whichever workflow has it.
  const names = new Set([...cited].map((file) => posix.basename(file).toLowerCase()));
  for (const file of [...files.keys()].filter(
    (path) => isResource(path) && names.has(posix.basename(path).toLowerCase()),
  )) {
    const markdown = outline(file);
    const lead = markdown.lines.slice(markdown.body.start, leadEnd(markdown)).filter((line) => !line.startsWith('# '));
    if (lead.join('\n').trim().length < MIN_LEAD_CHARS) continue;
    yield {
      ...{ file, line: markdown.body.start + 1 },
      detail: 'links to its sections leave out the text above the first "##"; move any rule there into a section',
      alias: { kind: 'framing-outside-any-section', site: file, name: '', isExcused: !cited.has(file) },
    };
  }
}

function leadEnd({ sections, body }: Markdown): number {
  return sections.find(({ level }) => level === 2)?.start ?? body.end;
}
