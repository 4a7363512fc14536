const STATUSES = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  500: 'INTERNAL',
};

export class ApiError extends Error {
  constructor(code, message, status = STATUSES[code] ?? 'UNAVAILABLE', details = undefined) {
    super(message);
    Object.assign(this, { code, status, details });
  }
}

export function violation(field, description) {
  const details = [{ '@type': 'type.googleapis.com/google.rpc.BadRequest', fieldViolations: [{ field, description }] }];
  return new ApiError(400, 'Request contains an invalid argument.', 'INVALID_ARGUMENT', details);
}

export function failedPrecondition() {
  return new ApiError(400, 'Precondition check failed.', 'FAILED_PRECONDITION');
}

/** Refuses a field that is not in `types`, or has another type. */
export function checkFields(object, types) {
  for (const [field, value] of Object.entries(object)) {
    if (!types[field]) throw violation(field, `Unknown name "${field}": Cannot find field.`);
    if (typeof value !== types[field]) throw violation(field, `Invalid value at '${field}'.`);
  }
}

/** One page of `items`, under `field`. */
export function page(field, items, query, defaultSize) {
  const size = Number(query.get('pageSize') ?? defaultSize);
  if (!Number.isInteger(size) || size < 1 || size > 100) throw violation('page_size', 'Must be between 1 and 100.');
  const token = query.get('pageToken');
  const tokenOf = (item) => Buffer.from(`from ${item.name}`).toString('base64');
  const start = token ? items.findIndex((item) => tokenOf(item) === token) : 0;
  if (start === -1) throw violation('page_token', 'Invalid page token.');
  const next = items[start + size];
  return { [field]: items.slice(start, start + size), nextPageToken: next && tokenOf(next) };
}

/** What `pattern` captures in the request's filter. Any other filter is refused. */
export function filterValue(query, pattern) {
  const filter = query.get('filter');
  if (!filter) return undefined;
  const value = pattern.exec(filter)?.[1];
  if (value === undefined) throw violation('filter', `Invalid filter: ${filter}`);
  return value;
}

let stamps = 0;

/** RFC 3339 with 3, 6 or 9 digits in turn, so that times tie and do not sort as text. */
export function timestamp() {
  return new Date().toISOString().replace('Z', `${'000'.repeat(stamps++ % 3)}Z`);
}
