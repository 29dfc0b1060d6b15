module.exports = require("./bundle.js").load("providers");
