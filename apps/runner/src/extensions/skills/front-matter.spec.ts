import { expect, it } from '@jest/globals';
import { oneLine } from '@farhand/protocol';
import { openingOf, parseSkillText } from './front-matter.js';

it.each([
  ['name: a\ndescription: Ship a release: tag, build', 'Ship a release: tag, build'],
  ['name: a # short\ndescription: Fix issue #12', 'Fix issue #12'],
  ['name: a\ndescription: [beta] Does {this}', '[beta] Does {this}'],
  ['name: a\ndescription: `x` and @y', '`x` and @y'],
  ['name: a\ndescription: **Bold** start', '**Bold** start'],
  ['name: a\ndescription: "Quoted" and more', '"Quoted" and more'],
  ['name: a\ndescription: "Say "hi" now"', 'Say "hi" now'],
  ["name: 'a'\ndescription: 'It's fine'", "It's fine"],
  ['name: a\ndescription: "Tab\\there"\nargument-hint: [a] [b]', 'Tab here'],
  ['name: a\ndescription: >-\n  Use when: asked\n  twice\nglobs: *.ts', 'Use when: asked twice'],
  ['name: a\ndescription: |\n\tTabbed\n\ttext', 'Tabbed text'],
  ['description:\n  Starts: below\n  and goes on\n# note\nname: a', 'Starts: below and goes on'],
  ['name: a\ndescription: One\nline more', 'One line more'],
  ['Name:a\nDescription : Loose\nname: b', 'Loose'],
  ['  name: a\n  description: Indented: all', 'Indented: all'],
  ['metadata:\n  name: inner\n  description: inner\nname: a\ndescription: Outer: one', 'Outer: one'],
  ['{ "name": "a", "description": "JSON" }', 'JSON'],
  ['x: &d Shared\nname: a\ndescription: *d', 'Shared'],
])('reads %j', async (matter, description) => {
  for (const text of [
    `---\n${matter}\n---\nBody`,
    `<!-- made -->\n\n--- \n${matter}\n...\nBody`.replaceAll('\n', '\r\n'),
  ]) {
    const read = await parseSkillText(text);
    expect([read.name, oneLine(read.description), read.body]).toEqual(['a', description, 'Body']);
  }
});

it('tells empty and absent front matter from one that never ends', async () => {
  expect(await parseSkillText('---\nname:\ndescription: ""\n---\nBody')).toEqual({ body: 'Body' });
  expect(await parseSkillText('# Title\n')).toEqual({ body: '# Title\n' });
  expect(await parseSkillText('---\nname: a\n')).toBeUndefined();
});

it('takes the first paragraph, or else the heading, for a description', () => {
  expect(['# Title\nOne\ntwo\n\nThree', '# Title\n', '\n'].map(openingOf)).toEqual(['One\ntwo', 'Title', undefined]);
});
