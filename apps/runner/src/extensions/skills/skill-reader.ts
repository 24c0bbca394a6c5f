import { DomainError, type InputOf, type OutputOf, firstThatFit, readSkill } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { fileError } from '../../files/file-errors.js';
import { FileReader } from '../../reading/file-reader.js';
import { filesOf } from './skill-files.js';
import { type FoundSkill, SkillLibrary, resolveIn } from './skill-library.js';

const MAX_FILES_NAMED = 64;
const FILE_NAMES_BYTES = 2048;

@Injectable()
export class SkillReader {
  constructor(
    private readonly library: SkillLibrary,
    private readonly reader: FileReader,
  ) {}

  @Handles(readSkill)
  async read(
    { item, maxBytes, ...choice }: InputOf<typeof readSkill>,
    { project, signal }: ProjectRequest,
  ): Promise<OutputOf<typeof readSkill>> {
    const found = await this.library.choose(project, choice);
    const { skill, folder, definitionFile } = found;
    const path = item.path === undefined || item.path === 'SKILL.md' ? definitionFile : item.path;
    await resolveIn(folder, path);
    const [read] = (await this.reader.read({ items: [{ ...item, path }], maxBytes }, { project: folder, signal }))
      .items;
    if (!read?.output) {
      const { reason_code: kind = '', error: message = '' } = read ?? {};
      throw DomainError.fromWire({ kind, message, next: '', stateChanged: false, details: {} });
    }
    // The revision that the caller is given must be that of the text that it is given.
    if (path === definitionFile && read.sha256 !== skill.definition_revision)
      throw new DomainError('stale_skill_revision', `${skill.skill_id} changed as it was read.`, 'Load it again.');
    return { skill, range: read.output, rest: read.rest, files: item.path === undefined ? await others(found) : [] };
  }
}

async function others({ folder, definitionFile }: FoundSkill): Promise<string[]> {
  const files = await filesOf(folder.root, MAX_FILES_NAMED + 1).catch((error: unknown) => {
    throw fileError(error, "the skill's folder");
  });
  const paths = files.map(({ path }) => path).filter((path) => path !== definitionFile && !folder.secrets.hides(path));
  return firstThatFit(paths, FILE_NAMES_BYTES);
}
