// The service's page. The address holds the jobs that are shown, as #hits=ID&alignment=ID or #a3m=ID.

const SHARED_FORMATS = { "Table with header": "table", Alignments: "0", "Web page": "html", a3m: "a3m", JSON: "json", HDF5: "hdf5" };
const fetchPage = async result => (await call(`${result}?outfmt=html`)).text();

const PANELS = [
  new Panel(
    "hits",
    {
      search: { "BLAST table": "6", "BLAST XML": "5", "Subjects as FASTA": "fasta", ...SHARED_FORMATS },
      hmmer: { "Domain table": "domtblout", "Sequence table": "tblout", Stockholm: "stockholm", ...SHARED_FORMATS },
    },
    async (root, result) => {
      // The one-file report holds just the columns that the view needs.
      const report = new DOMParser().parseFromString(await fetchPage(result), "text/html");
      const align = fasta => attempt(async () => {
        const id = await submit("api/msa", { fasta, alphabet: "protein" });
        if (id) location.hash = addressWith({ alignment: id });
      });
      return new Report(root, JSON.parse(report.getElementById("results").text), align);
    },
  ),
  new Panel(
    "alignment",
    { msa: { FASTA: "fasta", Clustal: "clustal", Stockholm: "stockholm", PHYLIP: "phylip", "Newick tree": "newick", "Web page": "html" } },
    async (root, result) => {
      root.append(make("iframe", { title: "The alignment and its tree", sandbox: "allow-scripts", srcdoc: await fetchPage(result) }));
      root.parentElement.scrollIntoView();
    },
  ),
  new Panel("a3m", { colabfold: { a3m: "a3m", "The ColabFold server's archive": "" } }, root => {
    root.append(make("p", {}, "Give the a3m to ColabFold in place of a FASTA file, or to Boltz as the protein's msa."));
  }),
];
const PANEL_OF_BUTTON = { search: "hits", msa: "alignment", predict: "a3m" };

const form = new RequestForm(byId("request"));
let lastSent = null; // a double click should not make two jobs
let jobInForm = null;

/** Returns the id of the new job, or null if the same was sent a moment ago. */
async function submit(route, body) {
  const sent = route + (body instanceof URLSearchParams ? body : JSON.stringify(body));
  if (sent === lastSent) return null;
  lastSent = sent;
  pause(0.5).then(() => (lastSent = null));
  return (await (await call(route, "POST", body)).json()).id;
}

/** Shows the request of the first job in the address. A job from release 0.1.0 has not kept its own. */
async function fillForm() {
  const id = PANELS.map(panel => address().get(panel.name)).find(Boolean);
  if (!id || id === jobInForm) return;
  jobInForm = id;
  const read = async route => (await call(route)).json();
  const [job, request] = await Promise.all([read(jobRoute(id)), read(`${jobRoute(id)}/request`)]).catch(() => []);
  if (id === jobInForm) request ? form.fill(job.kind, request) : form.carry(null, {});
}

async function showJobs() {
  await Promise.all([fillForm(), ...PANELS.map(panel => panel.show(address().get(panel.name)))]);
}

async function start() {
  const databases = await (await call("api/databases")).json();
  const chooser = form.root.elements.database;
  chooser.replaceChildren(...databases.map(({ name }) => make("option", { value: name }, name)));
  byId("example").onclick = () => {
    byId("fasta").value = (databases[chooser.selectedIndex] ?? databases[0]).example;
    byId("search").focus();
  };
  byId("login").hidden = true;
  await showJobs();
}

form.root.addEventListener("submit", event => {
  event.preventDefault();
  const button = event.submitter?.id ?? "search";
  attempt(async () => {
    const id = await submit(...form.request(button));
    if (!id) return;
    const panel = PANELS.find(({ name }) => name === PANEL_OF_BUTTON[button]);
    panel.show(null); // a ticket that is sent again has the same id
    location.hash = `${panel.name}=${(jobInForm = id)}`;
    await showJobs();
  });
});

byId("fasta").addEventListener("keydown", event => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("search").click();
});

byId("login").addEventListener("submit", event => {
  event.preventDefault();
  localStorage.token = byId("token").value.trim();
  attempt(start);
});

addEventListener("hashchange", () => attempt(showJobs));
attempt(start);
