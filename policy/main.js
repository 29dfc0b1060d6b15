require("../launch/bundle.js").load("policy");
