export { APP_MEDIA_TYPE, APP_RESOURCES, readApp } from './app-resources.js';
export { McpAppsModule } from './mcp-apps.module.js';
export { InstanceName } from './instance-name.js';
export { RESOURCE_SCHEME } from './resources/resource-uri.js';
export { webFile } from './web-files.js';
