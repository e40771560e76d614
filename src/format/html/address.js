// The view, kept in the page's address: "#functions&row=parse&filter=pa*&sort=p99". The word with
// no value is the section to open on.

function readAddress() {
  return new URLSearchParams(location.hash.slice(1));
}

let address = readAddress();

function addressedSection() {
  return [...address].find(([, value]) => !value)?.[0];
}

/** An empty value takes its key out.
 * @param {Record<string, string>} values @param {Element} [source] Its section goes in too. */
function remember(values, source) {
  const section = source?.closest("section")?.id ?? addressedSection();
  for (const [key, value] of Object.entries(values)) address.set(key, value);
  const settings = new URLSearchParams([...address].filter(([, value]) => value));
  const hash = [section && encodeURIComponent(section), String(settings)].filter(Boolean).join("&");
  address = new URLSearchParams(hash);
  try {
    history.replaceState(null, "", `#${hash}`);
  } catch {
    // Sandboxed frames forbid it, and Safari limits its rate. The page still works.
  }
}
