import { basename } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { oneLine, slug } from '../../base/text.ts';
import type { TemplateType } from '../choices.ts';
import { assignedNames, findVariables, type Variable } from '../repository/variables.ts';
import type { Workspace } from '../workspace.ts';
import { writeNewFiles } from '../write-new-files.ts';

const ENV_FILE = '.env.example';

interface Template {
  files: Record<string, string>;
  instructions: string;
}

/** Templates hold names only. The env file has every variable; a secret store gets those that look like secrets. */
export async function secretsTemplate(workspace: Workspace, request: { type?: TemplateType; dryRun?: boolean }) {
  const { type = 'env-file', dryRun } = request;
  const all = await findVariables(workspace.root);
  const variables = type === 'env-file' ? all : all.filter(({ secret }) => secret);
  if (variables.length === 0) {
    const wanted = type === 'env-file' ? 'environment variable' : 'variable that looks like a secret';
    throw new TriangleError('no_variables', `The repository uses no ${wanted}. List some in .env, and try again.`);
  }
  const project = slug(basename(workspace.root)) || 'app';
  const templates = { 'env-file': envFile, vault, 'aws-secrets-manager': secretsManager };
  const { files, instructions } = templates[type](variables, project);
  const written = await writeNewFiles(workspace, files, {
    subject: 'Add a template for secrets',
    dryRun,
    lack: type === 'env-file' ? (existing) => lackingNames(existing, variables) : undefined,
  });
  const namesWhere = (secret: boolean) => variables.filter((each) => each.secret === secret).map(({ name }) => name);
  return {
    message: `The template has no values. Variables in it: ${variables.length}.`,
    instructions,
    secrets_structure: { secrets: namesWhere(true), settings: namesWhere(false) },
    ...written,
    contents: dryRun ? files : undefined,
  };
}

function envFile(variables: readonly Variable[]): Template {
  const entries = variables.map(({ name, secret, uses }) => {
    const [user] = uses.filter(({ file }) => !/(^|\/)\.env/.test(file));
    const notes = [...(secret ? ['Secret.'] : []), ...(user ? [`Used in ${oneLine(user.file)}`] : [])];
    return `${notes.length > 0 ? `# ${notes.join(' ')}\n` : ''}${name}=\n`;
  });
  return {
    files: { [ENV_FILE]: ['# Copy this file to .env and fill it in there.\n', ...entries].join('\n') },
    instructions: `Copy ${ENV_FILE} to .env, fill that in, and make sure that git ignores it.`,
  };
}

function vault(variables: readonly Variable[], project: string): Template {
  const [data, policy] = ['secrets/vault.template.json', 'secrets/vault-policy.hcl'];
  return {
    files: {
      [data]: emptyValues(variables),
      [policy]: `path "secret/data/${project}" {\n  capabilities = ["read"]\n}\n`,
    },
    instructions:
      `Fill in a copy of ${data} outside the repository. Run \`vault kv put -mount=secret ${project} @COPY\` and ` +
      `\`vault policy write ${project} ${policy}\`, then delete the copy.`,
  };
}

function secretsManager(variables: readonly Variable[], project: string): Template {
  const file = 'secrets/aws-secrets-manager.template.json';
  return {
    files: { [file]: emptyValues(variables) },
    instructions:
      `Fill in a copy of ${file} outside the repository. Run ` +
      `\`aws secretsmanager create-secret --name ${project} --secret-string file://COPY\`, then delete the copy.`,
  };
}

function emptyValues(variables: readonly Variable[]): string {
  return `${JSON.stringify(Object.fromEntries(variables.map(({ name }) => [name, ''])), null, 2)}\n`;
}

function lackingNames(existing: string, variables: readonly Variable[]): string | undefined {
  const listed = new Set(assignedNames(existing).map(({ name }) => name));
  const lacking = variables.filter(({ name }) => !listed.has(name)).map(({ name }) => name);
  return lacking.length > 0 ? `lacks ${lacking.join(', ')}` : undefined;
}
