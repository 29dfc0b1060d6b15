module.exports = require("./bundle.js").load("components");
