import { APP_MEDIA_TYPE, APP_RESOURCES, RESOURCE_SCHEME, readApp } from '@farhand/mcp-apps';
import { type Caller, type ToolInvoker, renderText } from '@farhand/tooling';
import { ResourceNotFoundError, type Server } from '@modelcontextprotocol/server';

/** The Apps' pages, and the references that the Workbench hands to a host. */
export function serveResources(server: Server, invoker: ToolInvoker, caller: Caller): void {
  server.setRequestHandler('resources/list', () => ({ resources: caller.hasApps ? APP_RESOURCES : [] }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
  server.setRequestHandler('resources/read', async ({ params: { uri } }) => {
    const page = await readApp(uri);
    if (page)
      return { contents: [{ uri, mimeType: APP_MEDIA_TYPE, text: page, _meta: { ui: { prefersBorder: true } } }] };
    if (!uri.startsWith(RESOURCE_SCHEME)) throw new ResourceNotFoundError(uri);
    const { result } = await invoker.invoke('read_webcodex_resource', { uri }, caller);
    if (!result.success) throw new ResourceNotFoundError(uri, result.error);
    return { contents: [{ uri, mimeType: 'text/plain', text: renderText(result) }] };
  });
}
