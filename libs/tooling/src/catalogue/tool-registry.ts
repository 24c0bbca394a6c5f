import { DomainError, clip } from '@farhand/protocol';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { closest } from 'fastest-levenshtein';
import { CATEGORIES, DeclaredTool, type ToolHandler } from '../declaration/tool.js';
import { RegisteredTool } from './registered-tool.js';

export type { RegisteredTool };

/** Every provider that carries `@Tool`, by name and by alias. */
@Injectable()
export class ToolRegistry implements OnModuleInit {
  private readonly byName = new Map<string, RegisteredTool>();
  private tools: RegisteredTool[] = [];

  constructor(private readonly discovery: DiscoveryService) {}

  onModuleInit(): void {
    for (const provider of this.discovery.getProviders({ metadataKey: DeclaredTool.KEY })) {
      const spec = this.discovery.getMetadataByDecorator(DeclaredTool, provider);
      if (!spec) continue;
      const tool = new RegisteredTool(spec, provider.instance as ToolHandler);
      for (const name of [spec.name, ...(spec.aliases ?? [])]) {
        if (this.byName.has(name)) throw new Error(`Two tools are declared as ${name}.`);
        this.byName.set(name, tool);
      }
    }
    // A steady order keeps a host's prompt cache warm.
    const rank = ({ spec }: RegisteredTool): number => CATEGORIES.indexOf(spec.category);
    this.tools = [...new Set(this.byName.values())].sort(
      (a, b) => rank(a) - rank(b) || (a.spec.name < b.spec.name ? -1 : 1),
    );
  }

  all(): readonly RegisteredTool[] {
    return this.tools;
  }

  get(name: string): RegisteredTool {
    const tool = this.byName.get(name);
    if (tool) return tool;
    const shown = clip(name, 80);
    const nearest = closest(shown.toLowerCase(), [...this.byName.keys()]);
    throw new DomainError(
      'unknown_tool',
      `There is no tool ${JSON.stringify(shown)}.`,
      `The nearest is ${nearest}; read_tool_manifest lists them all.`,
    );
  }
}
