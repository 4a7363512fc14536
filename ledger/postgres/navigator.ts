// Import this before pg, which asks `navigator` whether it runs on Cloudflare. Node has that from version 21 on. Without
// it, pg loads all of `fetch` to find out, which takes longer than loading pg itself.
if (!('navigator' in globalThis)) Object.assign(globalThis, { navigator: { userAgent: 'Node.js/20' } });
