import type { EditPreview } from '@farhand/protocol';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { ProjectEditor } from './project-editor.js';

/** A tool that changes files only through the editor, so that a person can see its diff before approving it. */
@Injectable()
export abstract class EditTool {
  constructor(protected readonly editor: ProjectEditor) {}

  abstract run(input: never, call: ProjectCall): Promise<unknown>;

  preview(input: unknown, call: ProjectCall): Promise<EditPreview> {
    return this.editor.preview(call, (rehearsal) => this.run(input as never, rehearsal));
  }
}
