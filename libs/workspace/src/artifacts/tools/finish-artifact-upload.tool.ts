import { finishUpload } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Written, uploadName, written } from '../arguments.js';

const spec = defineTool({
  name: 'finish_artifact_upload',
  aliases: ['artifact_upload_finish'],
  description: "Check an upload's size and hash, and put the file in the project. Safe to repeat.",
  category: 'artifacts',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  resumable: true,
  input: z.strictObject(uploadName),
  output: Written,
  subject: ({ path }) => path,
});

@Tool(spec)
export class FinishArtifactUpload {
  constructor(private readonly hub: RunnerHub) {}

  async run({ path, upload_id: uploadId }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const upload = { uploadId, path, sessionId: call.evidenceSession?.id };
    return written(await this.hub.call(call.project, finishUpload, upload, call.signal));
  }
}
