{
  "packageDeclarationVersion": 1,
  "name": "tfbridge",
  "version": "0.2.0",
  "parameterization": {
    "name": "fw",
    "version": "0.0.0",
    "value": "eyJsb2NhbCI6eyJwYXRoIjoiLi9iaW4vdGVycmFmb3JtLXByb3ZpZGVyLWZ3In19"
  }
}
