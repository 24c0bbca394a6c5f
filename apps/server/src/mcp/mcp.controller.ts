import { Authenticated } from '@farhand/identity';
import { VERSION } from '@farhand/protocol';
import {
  type Caller,
  type Principal,
  type Reply,
  TOOL_SETS,
  ToolInvoker,
  ToolRegistry,
  type ToolSet,
  listEntry,
  toolsFor,
} from '@farhand/tooling';
import { toWorkflowResult, workflowServer } from '@farhand/workflows';
import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  type AuthInfo,
  CLIENT_INFO_META_KEY,
  type CallToolResult,
  type ListToolsResult,
  Server,
  createMcpHandler,
} from '@modelcontextprotocol/server';
import { All, Controller, type OnModuleDestroy, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Callers, oneOf } from '../http/callers.js';
import { Challenges } from '../http/challenges.js';
import { ServerSettings } from '../settings/server-settings.js';
import { AlreadyTold } from './already-told.js';
import { sessionIdFor, traitsOf } from './host-traits.js';
import { jsonOnly } from './json-only.js';
import { toMcpResult } from './mcp-result.js';
import { answerTo, plainCallOf } from './plain-call.js';
import { serveResources } from './resources.js';

const SERVER_INFO = { name: 'farhand', version: VERSION };
const INSTRUCTIONS =
  "Farhand works in the user's own repositories. Call work_on_project first and pass its session_ref as session_id " +
  '(project can then be left out). Search, edit, project_validate, then ' +
  'finish_coding_task, which shows the diff and says what evidence is missing. Give a change an idempotency_key so that a resend is safe. ' +
  'For large work, add _wc: {context: ["project.instructions", "webcodex.workflow"]} to work_on_project, for the ' +
  "project's rules and advice on how to work.";

/** What a request's own MCP server needs to know. */
interface Exchange {
  caller: Caller;
  toolSet: ToolSet;
  clientName: string;
  request: FastifyRequest;
  /** Set by a call that lacked a scope. It is answered with 403, on which a host can ask its user for more. */
  challenge?: string;
}

function exchangeOf(auth: AuthInfo | undefined): Exchange {
  return auth?.extra?.exchange as Exchange;
}

interface StatelessBody {
  params?: { _meta?: { [CLIENT_INFO_META_KEY]?: { name?: unknown } } };
}

/** One endpoint for clients of 2025, which shake hands first, and stateless ones of 2026-07-28. */
@Controller('mcp')
export class McpController implements OnModuleDestroy {
  // The SDK wants a new server for every request: a shared one fails calls that overlap.
  private readonly handler = createMcpHandler(({ authInfo }) => this.serverFor(exchangeOf(authInfo)));
  private readonly inJson = jsonOnly(this.handler, (auth) => this.serverFor(exchangeOf(auth)));
  private readonly handle = toNodeHandler({
    fetch: async (request, options) => {
      const response = await this.inJson.fetch(request, options);
      const { challenge } = exchangeOf(options?.authInfo);
      if (!challenge) return response;
      return new Response(response.body, {
        status: 403,
        headers: [...response.headers, ['www-authenticate', challenge]],
      });
    },
  });

  constructor(
    private readonly registry: ToolRegistry,
    private readonly invoker: ToolInvoker,
    private readonly callers: Callers,
    private readonly challenges: Challenges,
    private readonly settings: ServerSettings,
    private readonly told: AlreadyTold,
  ) {}

  @All(['', 'workflows'])
  async serve(
    @Authenticated() principal: Principal,
    @Req() request: FastifyRequest<{ Body: StatelessBody | undefined }>,
    @Res() reply: FastifyReply,
    @Query('tools') toolSet: unknown = 'default',
  ): Promise<void> {
    const declaredName = request.body?.params?._meta?.[CLIENT_INFO_META_KEY]?.name;
    const { hasApps, maxResultBytes } = traitsOf(request);
    const exchange: Exchange = {
      caller: {
        ...this.callers.of(principal, request, reply),
        hasApps: this.settings.MCP_APPS_ENABLED && hasApps,
        maxResultBytes,
        suite: request.routeOptions.url === '/mcp/workflows' ? 'workflows' : 'coding',
      },
      toolSet: oneOf(TOOL_SETS, toolSet, '?tools='),
      clientName: typeof declaredName === 'string' ? declaredName : (request.headers['user-agent'] ?? ''),
      request,
    };
    const call = exchange.caller.suite === 'coding' ? plainCallOf(request) : undefined;
    if (call) {
      const result = this.render(exchange, await this.invoke(exchange, call.name, call.args));
      const body = Buffer.from(answerTo(call, result, SERVER_INFO));
      if (exchange.challenge) reply.raw.setHeader('www-authenticate', exchange.challenge);
      const headers = { 'content-type': 'application/json', 'content-length': body.length };
      reply
        .hijack()
        .raw.writeHead(exchange.challenge ? 403 : 200, headers)
        .end(body);
      return;
    }
    // `auth` is the one thing that the SDK carries from a request to its server.
    const auth: AuthInfo = {
      token: '',
      clientId: principal.ownerId,
      scopes: [...principal.scopes],
      extra: { exchange },
    };
    const sessionId = sessionIdFor(request);
    if (sessionId) reply.raw.setHeader('mcp-session-id', sessionId);
    reply.hijack();
    await this.handle(Object.assign(request.raw, { auth }), reply.raw, request.body);
  }

  async onModuleDestroy(): Promise<void> {
    await this.handler.close();
  }

  private serverFor(exchange: Exchange): Server {
    const { caller, toolSet } = exchange;
    if (caller.suite === 'workflows') return this.workflowServerFor(exchange);
    const server = new Server(SERVER_INFO, { capabilities: { tools: {}, resources: {} }, instructions: INSTRUCTIONS });
    server.setRequestHandler('tools/list', () => ({
      tools: toolsFor(this.registry.all(), toolSet, caller.principal, caller.hasApps).map((tool) =>
        listEntry(tool, caller.hasApps),
      ) as ListToolsResult['tools'],
    }));
    server.setRequestHandler('tools/call', async ({ params }) =>
      this.render(exchange, await this.invoke(exchange, params.name, params.arguments ?? {})),
    );
    serveResources(server, this.invoker, caller);
    return server;
  }

  private workflowServerFor(exchange: Exchange): Server {
    const { principal, profile } = exchange.caller;
    return workflowServer(this.registry, principal, async (name, args) => {
      const reply = await this.invoke(exchange, name, args);
      return profile === 'direct' ? toWorkflowResult(reply) : this.render(exchange, reply);
    });
  }

  private async invoke(exchange: Exchange, name: string, args: Record<string, unknown>): Promise<Reply> {
    const { caller, request } = exchange;
    const reply = await this.invoker.invoke(name, args, caller);
    // In a batch, a 403 would hide the results of the calls that did run.
    if (!Array.isArray(request.body))
      exchange.challenge = this.challenges.forScopes(request, caller.principal, reply.result);
    return reply;
  }

  private render({ caller, clientName }: Exchange, reply: Reply): CallToolResult {
    // A script or an App reads the other form, and needs every field each time.
    const isText = caller.profile === 'direct' && !reply.isForApp;
    return toMcpResult(isText ? this.told.withoutRepeats(reply) : reply, {
      profile: caller.profile,
      jsonAsText: this.settings.MCP_TEXT_JSON_COMPAT,
      dropsErrorData: clientName.startsWith('openai-mcp'),
    });
  }
}
