"""The service's endpoints: credentials, retries, paging and the read budget."""
