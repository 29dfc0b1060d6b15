module.exports = require("./bundle.js").load("program");
