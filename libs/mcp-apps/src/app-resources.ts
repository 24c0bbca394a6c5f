import { webFile } from './web-files.js';

export const APP_MEDIA_TYPE = 'text/html;profile=mcp-app';
export const WORK_RESULT_URI = 'ui://webcodex/work-result/v1';
export const WORKBENCH_URI = 'ui://webcodex/workbench/v5';

export const APP_RESOURCES = [
  { uri: WORK_RESULT_URI, name: 'work-result', title: 'Work Result', mimeType: APP_MEDIA_TYPE },
  { uri: WORKBENCH_URI, name: 'workbench', title: 'Workbench', mimeType: APP_MEDIA_TYPE },
];

/** An App's whole page, which holds no one's data. A host that remembers another version of the address gets this one. */
export async function readApp(uri: string): Promise<string | undefined> {
  const app = APP_RESOURCES.find(({ name }) => name === /^ui:\/\/webcodex\/([a-z-]+)\/v\d+$/.exec(uri)?.[1]);
  return app && (await webFile(`${app.name}.html`)).toString();
}
