"""Models of the API's JSON. Everything is validated here, and unknown values never raise."""
