// Requests to `barkwave review`. Addresses are relative, so they carry the page's secret.

const STOPPED = "barkwave review does not answer. Start it again, and open the address that it prints.";

export async function fetched(address, options) {
  const response = await fetch(address, options).catch(() => null);
  if (!response || response.status === 403) throw new Error(STOPPED);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function ask(address, values = {}) {
  const headers = {"Content-Type": "application/json"};
  const options = {method: "POST", headers, body: JSON.stringify(values), keepalive: true};
  return (await fetched(address, options)).json();
}
