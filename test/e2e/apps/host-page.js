// A minimal host for the browser: the official bridge, with its tool calls passed on by the test.
import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge';

/* global document, window */
const POLICY = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">`;

window.mountApp = async ({ html, args, result, capabilities, theme }) => {
  const frame = Object.assign(document.createElement('iframe'), {
    sandbox: 'allow-scripts',
    style: 'width: 100%; border: 0',
  });
  document.body.append(frame);
  const bridge = new AppBridge(
    null,
    { name: 'test host', version: '1' },
    { serverTools: {}, ...capabilities },
    { hostContext: { theme } },
  );
  bridge.oncalltool = (params) => window.callTool(params);
  bridge.onmessage = (params) => window.heard('message', params);
  bridge.onupdatemodelcontext = (params) => window.heard('context', params);
  bridge.onopenlink = (params) => window.heard('link', params);
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: args });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html.replace('<title>', `${POLICY}<title>`);
};
