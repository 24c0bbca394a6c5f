import { abortUpload } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { uploadName } from '../arguments.js';

const spec = defineTool({
  name: 'abort_artifact_upload',
  aliases: ['artifact_upload_abort'],
  description: 'Drop an unfinished upload. `aborted` is false if no such upload was open.',
  category: 'artifacts',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'record',
  target: 'project',
  resumable: true,
  input: z.strictObject(uploadName),
  output: z.object({ aborted: z.boolean() }),
  subject: ({ path }) => path,
});

@Tool(spec)
export class AbortArtifactUpload {
  constructor(private readonly hub: RunnerHub) {}

  run({ path, upload_id: uploadId }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    return this.hub.call(call.project, abortUpload, { uploadId, path }, call.signal);
  }
}
