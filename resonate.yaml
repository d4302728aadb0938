# Settings of research-fn, each with its default. Flags, the environment and .env win over this file.
# A key's variable is RESEARCH_ and its name in capitals, unless the comment names another.
# Secrets never go here: see .env.example.

# Limits of a run
depth: 1                  # levels of subtopics below the topic, 0 to 5
breadth: 4                # subtopics that a turn may start, 1 to 10
rounds: 4                 # turns with tools in each branch, 1 to 20
max_cost:                 # US dollars for the whole run; 1 if empty
max_tokens:               # tokens for the whole run; if empty, 1,000,000 where a price is unknown

# Models (docs/models.md)
provider:                 # anthropic or huggingface; if empty, OpenAI or the endpoint below
model:                    # the model for every call; if empty, the provider's cheap one and its strong writer
writer_model:             # the model for the final text
writer_base_url:          # the writer's own endpoint
max_concurrency: 64       # model calls in flight, per process
model_timeout: 180        # seconds for one attempt at a model call
retry_seconds: 1          # the first wait before a retry; later ones double
verifier: model           # none: only code checks the claims
tracing: false            # send an OpenTelemetry span for each model call
openai_base_url:          # OPENAI_BASE_URL: any server that speaks chat completions
azure_openai_endpoint:    # AZURE_OPENAI_ENDPOINT: https://RESOURCE.openai.azure.com
azure_openai_deployment:  # AZURE_OPENAI_DEPLOYMENT: the deployment's name
anthropic_workspace_id:   # ANTHROPIC_WORKSPACE_ID: for a key that has no workspace

# Sources (docs/sources.md)
sources: [arxiv, semantic_scholar]  # the remote sources to ask; comma-separated in the variable
source_timeout: 20        # seconds for one request to a source
arxiv_interval: 3         # seconds between queries to arXiv, whose terms ask for 3
s2_interval: 1            # seconds between requests to Semantic Scholar
reranker: Xenova/all-MiniLM-L6-v2  # a Hub name or a folder; none: rank by words alone
cache_megabytes: 500      # replies and papers that are kept; at most 64 in a function

# Reproduction (docs/sandbox.md)
sandbox:                        # docker, bubblewrap or daytona; if empty, the first that works
sandbox_image: python:3.12-slim # for Docker and Daytona
sandbox_seconds: 600            # time for one script
sandbox_memory_megabytes: 4096  # memory for all of a script's processes
sandbox_disk_megabytes: 1024    # what a script may write
sandbox_output_megabytes: 10    # what a script may print
sandbox_processes: 128          # processes and threads of a script
sandbox_wait_seconds: 7200      # how long a function waits for a sandbox worker
packages_url:                   # the index of a script's packages; if empty, the installer's own
packages_megabytes: 2048        # the size of a script's installed packages
clone_hosts: [github.com, gitlab.com, bitbucket.org, codeberg.org]  # where code may be cloned from
clone_megabytes: 200            # the size of a clone
sample_megabytes: 100           # the size of the data set samples
sample_rows: 2000               # rows in the sample of each split

# Notion (docs/notion.md)
notion_research_db_id:        # NOTION_RESEARCH_DB_ID: the database that gets the pages
notion_daily_page_parent_id:  # NOTION_DAILY_PAGE_PARENT_ID: the page that holds the daily pages
notion_timeout: 60            # seconds for one request

# Where runs live (docs/deploy.md)
home:                     # embedded runs and caches; if empty, your data folder, such as ~/.local/share/research-fn
retention_days:           # `serve` deletes embedded runs this long after they end; if empty, never
resonate_url:             # RESONATE_URL: the Resonate server; if empty, runs are embedded
resonate_function_url:    # RESONATE_FUNCTION_URL: where the server pushes work; if empty, workers poll
lease_seconds: 30         # how long after an instance dies its tasks go to another
google_identity: false    # send the server this service account's identity token, on Google Cloud

# Addresses of services, for proxies and stand-ins
openai_url: https://api.openai.com/v1                   # used when openai_base_url is empty
anthropic_url: https://api.anthropic.com/v1             # Anthropic's compatible endpoint
huggingface_url: https://router.huggingface.co/v1       # Hugging Face Router
arxiv_url: https://export.arxiv.org                     # base of /api/query, /html and /pdf
s2_url: https://api.semanticscholar.org/graph/v1        # Semantic Scholar
firecrawl_url: https://api.firecrawl.dev                # Firecrawl
datasets_url: https://huggingface.co                    # data set search and rows
daytona_url: https://app.daytona.io/api                 # Daytona
notion_url: https://api.notion.com/v1                   # Notion
google_metadata_url: http://metadata.google.internal    # asked only with google_identity
