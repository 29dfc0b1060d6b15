module.exports = require("./launch/bundle.js").load("program");
