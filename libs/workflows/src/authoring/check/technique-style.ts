import { z } from 'zod';
import type { Markdown } from '../../definitions/markdown.js';
import { DefinitionError, type Problem, attempt } from '../../definitions/problems.js';
import { YamlFile } from '../../definitions/yaml-file.js';
import { type Corpus, at, entrySite } from './corpus.js';

const SECTIONS = ['Capability', 'Inputs', 'Outputs', 'Protocol', 'Rules'];
const SNAKE_CASE = /^[a-z][a-z\d]*(_[a-z\d]+)*$/;
const CAMEL_CASE = /^[a-z][a-zA-Z\d]*$/;
const KEBAB_CASE = /^[a-z][a-z\d]*(-[a-z\d]+|\.[a-z][a-z\d]*)*$/;
const PLURAL = /[^isu]s$/;
const OnlyVersion = z.strictObject({ metadata: z.strictObject({ version: z.unknown() }) });

/** Other tools and workflows fix the spelling of these, so workflow-server lets them stand alone. */
const BORROWED_WORDS = new Set(
  (
    'adr assignee base body branch cql cursor depth description diff direction head jql kind limit mode name number ' +
    'owner path query ref repo sha state summary target title type url'
  ).split(' '),
);

export function* identifierQualification({ techniques }: Corpus): Iterable<Problem> {
  for (const technique of techniques)
    for (const kind of ['inputs', 'outputs'] as const)
      for (const { id } of technique[kind])
        if (/^[a-z][a-z\d]*$/.test(id) && !PLURAL.test(id) && !BORROWED_WORDS.has(id))
          yield at(entrySite(technique, kind, id), `${id} is a single word; say which ${id} it is, as in review_${id}`);
}

export function* audience({ techniques }: Corpus): Iterable<Problem> {
  for (const technique of techniques) {
    for (const { id, artifact, audience: reader } of technique.outputs) {
      if (artifact === undefined) continue;
      const site = entrySite(technique, 'outputs', id);
      if (!reader) yield at(site, `the artifact ${artifact} needs an audience: human or agent`);
      if (reader === 'agent' && !/\.json$/i.test(artifact))
        yield at(site, `the artifact ${artifact} is for an agent, so it should be a .json file`);
    }
  }
}

/** What keeps a technique from loading is for `refs` to report. */
export function* techniqueTemplate({ techniques, outline }: Corpus): Iterable<Problem> {
  for (const { file } of techniques) {
    const markdown = outline(file);
    const frontMatter = attempt(() => new YamlFile(file, markdown.frontMatter ?? '', 2).read(OnlyVersion));
    if (frontMatter instanceof DefinitionError)
      for (const problem of frontMatter.problems)
        yield at(problem, `front matter holds only metadata.version (${problem.detail})`);
    for (const [line, detail] of [...headingFaults(markdown), ...localFaults(markdown)])
      yield at({ file, line: line + 1 }, detail);
  }
}

type Fault = [line: number, detail: string];

function* headingFaults({ sections }: Markdown): Iterable<Fault> {
  const seen = new Set<string>();
  let part = '';
  for (const { level, title, start } of sections) {
    if (level === 1) yield [start, `remove the title "# ${title}": the path names a technique`];
    if (level === 2) {
      part = title;
      const later = SECTIONS.slice(SECTIONS.indexOf(title) + 1).find((name) => seen.has(name));
      if (!SECTIONS.includes(title)) yield [start, `"## ${title}" is none of ${SECTIONS.join(', ')}`];
      else if (seen.has(title)) yield [start, `"## ${title}" comes twice`];
      else if (later) yield [start, `"## ${title}" belongs before "## ${later}"`];
      seen.add(title);
    }
    if (level !== 3) continue;
    // An entry may be in camelCase, to match an argument of another tool.
    if (['Inputs', 'Outputs'].includes(part) && !SNAKE_CASE.test(title) && !CAMEL_CASE.test(title))
      yield [start, `write the id ${title} in snake_case`];
    if (part === 'Rules' && !KEBAB_CASE.test(title)) yield [start, `write the rule name ${title} in kebab-case`];
  }
}

function* localFaults(markdown: Markdown): Iterable<Fault> {
  for (const [line, text] of markdown.unfenced().entries())
    for (const [, name = ''] of text.matchAll(/\{\$([^{}]*)\}/g))
      if (!SNAKE_CASE.test(name)) yield [line, `write the local {$${name}} in snake_case`];
}
