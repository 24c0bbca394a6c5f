import { DomainError, VERSION, clip, errorMessage, outboundFetch, qualifiedProjectId } from '@farhand/protocol';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { z } from 'zod';
import type { Runner } from './link-checks.js';
import { type Finding, type Outcome, fail, ok } from './report.js';
import { CALL_PATIENCE_MS, type ServerClient } from '../server-client.js';

const GitStatus = z.object({
  exit_code: z.int(),
  non_git_project: z.boolean().optional(),
  stderr: z.string().optional(),
});

export async function checkProjects(
  server: ServerClient,
  runner: Runner,
  configured: string[],
): Promise<Outcome<string[]>> {
  const missing = configured.filter((id) => !runner.projects.includes(id));
  if (missing.length > 0) {
    return fail(
      `The running runner does not serve ${missing.join(', ')}.`,
      'Restart it, so that it reads its settings.',
    );
  }
  const ids = configured.length > 0 ? configured : runner.projects;
  if (ids.length === 0) {
    return fail(
      'The runner serves no project.',
      'Add a [[projects]] table to its TOML file, or call register_project.',
    );
  }
  const projects = ids.map((id) => qualifiedProjectId(runner.client_id, id));
  for (const project of projects) {
    try {
      await server.call('list_project_files', { project, limit: 1 }, z.unknown());
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return fail(
        `${project}: ${error.message}`,
        "Check that the folder is there, and that the runner's account can read it.",
      );
    }
  }
  return { ...ok(`Can read ${projects.join(', ')}.`), value: projects };
}

export async function checkGit(server: ServerClient, projects: string[]): Promise<Finding> {
  const plain: string[] = [];
  for (const project of projects) {
    const { exit_code, non_git_project, stderr = '' } = await server.call('git_status', { project }, GitStatus);
    if (exit_code === 0) continue;
    if (!non_git_project || !stderr.includes('not a Git repository')) {
      return fail(`${project}: ${stderr}`, "Make git status work there, with the runner's account and PATH.");
    }
    plain.push(project);
  }
  return ok(
    plain.length > 0 ? `Git runs. Plain folders, with no history: ${plain.join(', ')}.` : 'Git reads each project.',
  );
}

/** As a host does it: the handshake, the catalogue, and a call that goes all the way to the runner. */
export async function checkMcp(server: ServerClient, project: string): Promise<Finding> {
  const url = `${server.url}/mcp`;
  const client = new Client({ name: 'farhand-doctor', version: VERSION });
  const patience = { timeout: CALL_PATIENCE_MS };
  try {
    const options = { requestInit: { headers: server.headers }, fetch: outboundFetch };
    await client.connect(new StreamableHTTPClientTransport(new URL(url), options), patience);
    const { tools } = await client.listTools({}, patience);
    const call = { name: 'list_project_files', arguments: { project, limit: 1 } };
    const result = await client.callTool(call, undefined, patience);
    if (result.isError) throw new Error(JSON.stringify(result.content));
    return ok(`${url} lists ${tools.length} tools and answers a call.`);
  } catch (error) {
    return fail(`${url}: ${clip(errorMessage(error), 300)}`, 'Make any proxy pass /mcp on, with its headers and body.');
  } finally {
    await client.close();
  }
}
