import { Authenticated } from '@farhand/identity';
import { DomainError, describeIssues } from '@farhand/protocol';
import {
  type ListedTool,
  type Principal,
  TOOL_SETS,
  ToolInvoker,
  ToolRegistry,
  listEntry,
  toolsFor,
} from '@farhand/tooling';
import { All, Body, Controller, Param, Post, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Callers, oneOf } from '../http/callers.js';
import { Challenges } from '../http/challenges.js';

const Arguments = z.record(z.string(), z.unknown());

const JsonText = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue('not valid JSON');
    return z.NEVER;
  }
});

export const CallBody = z.strictObject({
  tool: z.string().min(1).max(200),
  params: Arguments.nullish(),
  params_json: JsonText.pipe(Arguments)
    .optional()
    .describe('params as JSON text, for clients that cannot send a free-form object.'),
  recording_session_id: z.string().optional(),
});

/** The tools over plain HTTP. A call that reaches its tool is a 200 whatever its `success`. */
@Controller('api')
export class ToolsController {
  constructor(
    private readonly registry: ToolRegistry,
    private readonly invoker: ToolInvoker,
    private readonly callers: Callers,
    private readonly challenges: Challenges,
  ) {}

  @All('tools/list')
  list(
    @Authenticated() principal: Principal,
    @Query('tools') set: unknown = 'all',
  ): { success: true; output: { tools: ListedTool[] } } {
    return {
      success: true,
      output: {
        tools: toolsFor(this.registry.all(), oneOf(TOOL_SETS, set, '?tools='), principal).map((tool) =>
          listEntry(tool),
        ),
      },
    };
  }

  @Post('tools/call')
  call(
    @Authenticated() principal: Principal,
    @Body() body: unknown,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { tool, params, params_json, ...recording } = parseBody(
      CallBody,
      body,
      'Send {"tool": NAME, "params": {…}}.',
    );
    return this.answer(tool, { ...recording, ...params_json, ...params }, principal, request, reply);
  }

  @Post('actions/:tool')
  action(
    @Authenticated() principal: Principal,
    @Param('tool') tool: string,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.answer(
      tool,
      parseBody(Arguments, request.body ?? {}, 'Send the arguments as a JSON object.'),
      principal,
      request,
      reply,
    );
  }

  @All('runtime/status')
  status(
    @Authenticated() principal: Principal,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const args = parseBody(Arguments, request.body ?? {}, 'Send the arguments as a JSON object.');
    return this.answer('runtime_status', { compact: false, ...args }, principal, request, reply);
  }

  private async answer(
    tool: string,
    args: Record<string, unknown>,
    principal: Principal,
    request: FastifyRequest,
    reply: FastifyReply,
  ): Promise<void> {
    const { result, attachments } = await this.invoker.invoke(tool, args, this.callers.of(principal, request, reply));
    const challenge = this.challenges.forScopes(request, principal, result);
    if (challenge) void reply.header('www-authenticate', challenge);
    await reply.status(challenge ? 403 : 200).send(attachments.length > 0 ? { ...result, attachments } : result);
  }
}

function parseBody<Schema extends z.ZodType>(schema: Schema, body: unknown, next: string): z.output<Schema> {
  const parsed = schema.safeParse(body);
  if (!parsed.success)
    throw new DomainError('invalid_arguments', `The request's body is wrong: ${describeIssues(parsed.error)}.`, next);
  return parsed.data;
}
