// Without a validator, Swagger UI asks no other site for anything.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#swagger", validatorUrl: null });
