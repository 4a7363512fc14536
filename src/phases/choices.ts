// Apart from the schemas, so that declaring a command loads no validator.
export const CI_TYPES = ['github-actions', 'gitlab-ci', 'circleci', 'jenkins'] as const;
export type CiType = (typeof CI_TYPES)[number];

export const TEMPLATE_TYPES = ['env-file', 'vault', 'aws-secrets-manager'] as const;
export type TemplateType = (typeof TEMPLATE_TYPES)[number];
