import { readSource } from './survey.ts';

const MAX_MANIFESTS = 50;
const FRAMEWORKS = `react next vue nuxt svelte astro angular express fastify koa nestjs electron vite vitest jest
  playwright prisma django flask fastapi pytest sqlalchemy rails sinatra rspec gin-gonic labstack actix-web axum tokio
  spring-boot laravel symfony`.split(/\s+/);

/** The well-known frameworks that these manifests name as a dependency. */
export async function detectFrameworks(root: string, manifests: readonly string[]): Promise<string[]> {
  const sources = await Promise.all(manifests.slice(0, MAX_MANIFESTS).map((file) => readSource(root, file)));
  // A dependency's name starts a line or a quoted string, or is part of a module's path. In prose it follows a space.
  const isNamed = (name: string) => new RegExp(`(?:^|["'@/>])${name}(?:["'/=<>~[]|-starter| [=v]|$)`, 'im');
  return FRAMEWORKS.filter((name) => sources.some((source) => isNamed(name).test(source ?? '')));
}
